import { Link } from "wouter";

import { useApi } from "../api/client";
import { AssetFields } from "../api/fragments";
import { graphql, type ResultOf } from "../api/graphql";
import { here, setParams, useParams } from "../lib/address";
import { readable } from "../lib/urn";
import { keysOf } from "../lib/words";
import { AssetLink } from "../ui/assets";
import { DataTable } from "../ui/DataTable";
import { Segments } from "../ui/forms";
import { Page, Section } from "../ui/Page";
import { Pager, useCursor } from "../ui/Pager";
import { Empty, Loaded } from "../ui/states";
import { Ago } from "../ui/Time";
import { ExaminationBadge, EXAMINATIONS, ExtentFields, rowsOf, SummaryFields } from "./Unexamined";

const Ledger = graphql(
  `
    query Ledger($name: String, $examination: Examination, $after: String) {
      coverage(name: $name) {
        ...SummaryFields
        counts {
          examination
          count
        }
        reasons(first: 8) {
          examination
          reason
          count
        }
        entries(examination: $examination, first: 50, after: $after) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            asset {
              ...AssetFields
            }
            ...ExtentFields
            examinedAt
          }
        }
      }
    }
  `,
  [AssetFields, ExtentFields, SummaryFields],
);
type Coverage = ResultOf<typeof Ledger>["coverage"];

export function CoveragePage() {
  const params = useParams();
  const name = params.get("name") ?? "";
  const examination = keysOf(EXAMINATIONS).find((each) => each === params.get("examination"));
  const query = useApi(Ledger, { name: name || null, examination, after: useCursor() });
  return (
    <Page
      title="Coverage"
      lead="How far each table and file was examined for sensitive data, and why not further."
      actions={<ScopeForm key={name} name={name} />}
    >
      <Loaded query={query} what="the coverage">
        {({ coverage }) => (
          <>
            <p className={`notice ${coverage.unexamined ? "warning" : ""}`}>
              <span>
                {coverage.summary}{" "}
                {coverage.scope && (
                  <Link href={here({ name: null, after: null })}>Show everything</Link>
                )}
              </span>
            </p>
            {coverage.reasons.length > 0 && <Reasons reasons={coverage.reasons} />}
            <Entries coverage={coverage} examination={examination ?? ""} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function ScopeForm({ name }: { name: string }) {
  return (
    <form
      className="actions"
      action={(form) => setParams({ name: (form.get("name") as string).trim(), after: null })}
    >
      <input
        type="search"
        name="name"
        size={36}
        aria-label="A system, schema, folder, table or file"
        placeholder="A system, schema, folder, table or file"
        title={readable(name)}
        defaultValue={name}
      />
      <button>Narrow</button>
    </form>
  );
}

function Reasons({ reasons }: { reasons: Coverage["reasons"] }) {
  return (
    <Section title="The commonest reasons">
      <DataTable
        label="Reasons"
        rows={reasons}
        keyOf={({ examination, reason }) => `${examination} ${reason}`}
        columns={[
          { title: "How many", width: "7rem", cell: ({ count }) => count.toLocaleString("en") },
          {
            title: "Examined",
            width: "8rem",
            cell: ({ examination }) => <ExaminationBadge of={examination} />,
          },
          { title: "Why", cell: ({ reason }) => reason },
        ]}
      />
    </Section>
  );
}

function Entries({ coverage, examination }: { coverage: Coverage; examination: string }) {
  const { counts, entries } = coverage;
  const titles = counts.map(({ examination, count }): [string, string] => [
    examination,
    `${EXAMINATIONS[examination].title} ${count.toLocaleString("en")}`,
  ]);
  return (
    <Section
      title="Tables and files"
      actions={
        <Segments
          label="Examination"
          choices={{ "": "All", ...Object.fromEntries(titles) } as Record<string, string>}
          value={examination}
          onChange={(examination) => setParams({ examination, after: null })}
        />
      }
    >
      {entries.nodes.length ? (
        <DataTable
          label="Tables and files"
          rows={entries.nodes}
          keyOf={({ asset }) => asset.urn}
          columns={[
            { title: "Name", width: "32%", cell: ({ asset }) => <AssetLink asset={asset} /> },
            {
              title: "Examined",
              width: "8rem",
              cell: ({ examination }) => <ExaminationBadge of={examination} />,
            },
            { title: "Rows", width: "15%", cell: rowsOf },
            { title: "Why not whole", cell: ({ reason }) => reason },
            {
              title: "When",
              width: "7rem",
              cell: ({ examinedAt }) => examinedAt && <Ago at={examinedAt} />,
            },
          ]}
        />
      ) : (
        <Empty title="There is none" />
      )}
      <Pager page={entries} />
    </Section>
  );
}
