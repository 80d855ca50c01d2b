import type { ReactNode } from "react";

import { change, useApi } from "../api/client";
import { type Asset, AssetFields } from "../api/fragments";
import { graphql } from "../api/graphql";
import { toBase64 } from "../lib/files";
import { readable, shortName } from "../lib/urn";
import { plain } from "../lib/words";
import { isUnderWay, JobFields, JobStatus, POLL_MILLISECONDS } from "../sources/JobStatus";
import { AssetLink } from "../ui/assets";
import { Badge } from "../ui/badges";
import { Field } from "../ui/forms";
import { Loaded } from "../ui/states";
import { toastFailure } from "../ui/toasts";

const CaseUploads = graphql(
  `
    query CaseUploads($id: ID!) {
      maxUploadBytes
      case(id: $id) {
        uploads {
          id
          fileName
          examined
          unexamined
          job {
            ...JobFields
          }
          columns {
            name
            labels
          }
          matchingFiles {
            identical
            status
            asset {
              ...AssetFields
            }
          }
          matchingColumns {
            column
            status
            asset {
              ...AssetFields
            }
          }
        }
      }
    }
  `,
  [AssetFields, JobFields],
);

const Upload = graphql(`
  mutation Upload($caseId: ID!, $fileName: String!, $content: String!) {
    uploadToCase(caseId: $caseId, fileName: $fileName, contentBase64: $content) {
      id
    }
  }
`);

const SINCE_PINNED: Record<string, string> = {
  CHANGED: "its content has changed since",
  GONE: "no longer matches",
};

function Match(props: { asset: Asset; status: string; children: ReactNode }) {
  const { asset, status } = props;
  // What is gone has no page, and is not waiting to be scanned.
  const gone = status === "GONE" && !asset.scanned;
  return (
    <p>
      {props.children}{" "}
      {gone ? (
        <strong title={readable(asset.urn)}>{shortName(asset.urn)}</strong>
      ) : (
        <AssetLink asset={asset} />
      )}{" "}
      {SINCE_PINNED[status] && <Badge tone="warning">{gone ? "gone" : SINCE_PINNED[status]}</Badge>}
    </p>
  );
}

export function Uploads({ caseId, editable }: { caseId: string; editable: boolean }) {
  const query = useApi(
    CaseUploads,
    { id: caseId },
    {
      poll: (data) => !!data?.case?.uploads.some(({ job }) => isUnderWay(job)) && POLL_MILLISECONDS,
    },
  );
  async function upload(file: File, mostBytes: number) {
    if (file.size > mostBytes) throw new Error(`A file may be at most ${mostBytes} bytes long.`);
    await change(Upload, { caseId, fileName: file.name, content: await toBase64(file) });
  }
  return (
    <Loaded query={query} what="the uploads">
      {({ case: found, maxUploadBytes }) => (
        <>
          {found?.uploads.map(
            ({
              id,
              fileName,
              examined,
              unexamined,
              job,
              columns,
              matchingFiles,
              matchingColumns,
            }) => (
              <div className="writing" key={id}>
                <h2>{fileName}</h2>
                {job && job.state !== "SUCCEEDED" && <JobStatus job={job} />}
                <span className="badges">
                  {columns.flatMap(({ name, labels }) =>
                    labels.map((label) => (
                      <Badge key={`${name} ${label}`} tone="danger">
                        {name}: {plain(label)}
                      </Badge>
                    )),
                  )}
                </span>
                {matchingFiles.map(({ asset, identical, status }) => (
                  <Match key={asset.urn} asset={asset} status={status}>
                    {identical ? "Identical to" : "The same columns as"}
                  </Match>
                ))}
                {matchingColumns.map(({ asset, column, status }) => (
                  <Match key={`${column} ${asset.urn}`} asset={asset} status={status}>
                    {column} shares values with
                  </Match>
                ))}
                {unexamined && <p className="muted">It was not examined whole. {unexamined}</p>}
                {examined && !matchingFiles.length && !matchingColumns.length && (
                  <p className="muted">It matches nothing that was scanned.</p>
                )}
              </div>
            ),
          )}
          {editable && (
            <Field label="Match a file that you found" hint="It is scanned, and then discarded.">
              <input
                type="file"
                onChange={({ target }) => {
                  const [file] = target.files ?? [];
                  if (file) upload(file, maxUploadBytes).catch(toastFailure);
                  target.value = "";
                }}
              />
            </Field>
          )}
        </>
      )}
    </Loaded>
  );
}
