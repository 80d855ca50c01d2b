import { Link } from "wouter";

import { useApi } from "../api/client";
import { LabelledFields } from "../api/fragments";
import { graphql, type ResultOf } from "../api/graphql";
import { Examined } from "../coverage/Unexamined";
import { assetAddress, withParams } from "../lib/address";
import { systemOf } from "../lib/urn";
import { count } from "../lib/words";
import { Stale, StaleFields } from "../sources/Stale";
import { Badge, Labels } from "../ui/badges";
import { DataTable } from "../ui/DataTable";
import { FilterBox, useFiltered } from "../ui/FilterBox";
import { Facts, Section } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Ago } from "../ui/Time";

const Card = graphql(
  `
    query SchemaCard($name: String!, $asOf: DateTime) {
      asset(name: $name, asOf: $asOf) {
        urn
        kind
        scanned
        description
        owner
        nativeType
        columnsComplete
        claims {
          strength
          source {
            name
            scannedAt
            ...StaleFields
          }
        }
        columns {
          ...LabelledFields
          nativeType
          nullable
          description
          sampling {
            sampled
            rowsExamined
            reason
            doubts
          }
        }
      }
    }
  `,
  [LabelledFields, StaleFields],
);
type Asset = NonNullable<ResultOf<typeof Card>["asset"]>;

const HOLD_NO_VALUES = ["DASHBOARD", "WORKBOOK", "CHART", "APPLICATION", "TEST", "USER"];

const STRENGTHS = {
  LIVE: "read it directly",
  TOOL_CATALOG: "has it in its catalog",
  DDL: "defines it in SQL",
  EVENT: "saw it in an event",
};

export function SchemaCard({ urn, asOf }: { urn: string; asOf: string | null }) {
  return (
    <Loaded query={useApi(Card, { name: urn, asOf })} what="the schema card">
      {({ asset }) =>
        asset && (
          <>
            <About asset={asset} asOf={asOf} />
            {asset.columns.length > 0 && <ColumnTable asset={asset} asOf={asOf} />}
          </>
        )
      }
    </Loaded>
  );
}

function About({ asset, asOf }: { asset: Asset; asOf: string | null }) {
  const scannedBy = asset.claims.map(({ source, strength }) => (
    <div key={`${source.name} ${strength}`}>
      <Link href={withParams("/sources", { tab: "jobs", source: source.name })}>{source.name}</Link>{" "}
      {STRENGTHS[strength]}
      {source.scannedAt && (
        <span className="muted">
          , last scanned <Ago at={source.scannedAt} />
        </span>
      )}
      <Stale source={source} />
    </div>
  ));
  return (
    <Section title="Schema card">
      <div className="padded">
        <Facts
          of={{
            Description: asset.description ?? <span className="muted">None was given</span>,
            Owner: asset.owner ?? <span className="muted">Not known</span>,
            Type: asset.nativeType,
            "Scanned by": asset.scanned ? (
              scannedBy
            ) : (
              <>
                {scannedBy}Nobody yet, so what lies beyond it is not known.{" "}
                <Link href={withParams("/placeholders", { system: systemOf(asset.urn) })}>
                  See what it may be
                </Link>
              </>
            ),
            Examined: HOLD_NO_VALUES.includes(asset.kind) ? null : (
              <Examined urn={asset.urn} asOf={asOf} />
            ),
            URN: <code className="command">{asset.urn}</code>,
          }}
        />
      </div>
    </Section>
  );
}

function ColumnTable({ asset, asOf }: { asset: Asset; asOf: string | null }) {
  const columns = useFiltered("find", asset.columns);
  const title = count(asset.columns.length, "column");
  return (
    <Section
      title={asset.columnsComplete ? title : `${title}, and perhaps others`}
      actions={<FilterBox name="find" label="Find a column" />}
    >
      {columns.length ? (
        <DataTable
          label="Columns"
          rows={columns}
          keyOf={(column) => column.urn}
          columns={[
            {
              title: "Column",
              width: "22%",
              cell: ({ urn, name }) => (
                <Link href={assetAddress(urn, { asOf })} title="Trace this column">
                  {name}
                </Link>
              ),
            },
            {
              title: "Type",
              width: "18%",
              cell: ({ nativeType, nullable }) => (
                <>
                  {nativeType && <code>{nativeType}</code>}
                  {nullable === false && <small className="muted"> not null</small>}
                </>
              ),
            },
            {
              title: "Labels",
              width: "22%",
              cell: ({ labels, sampling }) => (
                <>
                  <Labels of={labels} />
                  {sampling?.doubts.map((doubt) => (
                    <Badge key={doubt} tone="warning" title={doubt}>
                      doubtful values
                    </Badge>
                  ))}
                </>
              ),
            },
            { title: "Description", cell: ({ description }) => description },
            {
              title: "Examined",
              width: "7.5rem",
              cell: ({ sampling }) => (
                <span className="muted" title={sampling?.reason ?? undefined}>
                  {sampling?.sampled ? count(sampling.rowsExamined, "row") : "not sampled"}
                </span>
              ),
            },
          ]}
        />
      ) : (
        <Empty title="No column has that name" />
      )}
    </Section>
  );
}
