import { AssetFields } from "../api/fragments";
import { graphql, type ResultOf } from "../api/graphql";
import { readable } from "../lib/urn";
import { plain } from "../lib/words";
import { AssetLink } from "../ui/assets";
import { Badge } from "../ui/badges";
import { DataTable } from "../ui/DataTable";
import { Section } from "../ui/Page";
import { CutShort } from "../ui/states";

const MatchFields = graphql(
  `
    fragment MatchFields on ValueMatches {
      totalCount
      nodes {
        urn
        rows
        places
        positions
        asset {
          ...AssetFields
        }
      }
    }
  `,
  [AssetFields],
);

const PlaceFields = graphql(`
  fragment PlaceFields on SearchPlaces {
    totalCount
    nodes {
      source
      urn
      rows
      reason
    }
  }
`);

export const ResultFields = graphql(
  `
    fragment ResultFields on ValueSearch {
      summary
      complete
      values {
        position
        label
        masked
        found
      }
      found {
        ...MatchFields
      }
      possible {
        ...MatchFields
      }
      notSearched {
        ...PlaceFields
      }
      leftOut {
        ...PlaceFields
      }
      searched {
        ...PlaceFields
      }
    }
  `,
  [MatchFields, PlaceFields],
);
type Result = ResultOf<typeof ResultFields>;

const MOST_POSITIONS = 12;
const number = (amount: number) => amount.toLocaleString("en");

export function SearchResult({ result }: { result: Result }) {
  const tone = result.found.totalCount ? "danger" : result.complete ? "" : "warning";
  return (
    <>
      <p className={`notice ${tone}`} role="status">
        {result.summary}
      </p>
      <span className="badges">
        {result.values.map(({ position, label, masked, found }) => (
          <Badge key={position} tone={found ? "danger" : "neutral"}>
            #{position} {label ? plain(label) : "Other"} {masked}: {found ? "found" : "not found"}
          </Badge>
        ))}
      </span>
      <Matches title="Found" of={result.found} />
      <Matches title="Possible, as part of something else" of={result.possible} />
      <Places title="Could not be searched, or not all of it" of={result.notSearched} />
      <Places title="Left out" of={result.leftOut} />
      <Places title="Searched, every row" of={result.searched} />
    </>
  );
}

function Matches({ title, of }: { title: string; of: Result["found"] }) {
  if (!of.totalCount) return null;
  return (
    <Section title={`${title}: ${number(of.totalCount)}`}>
      <DataTable
        label={title}
        rows={[...of.nodes.entries()]}
        keyOf={([at]) => String(at)}
        columns={[
          { title: "Where", width: "45%", cell: ([, { asset }]) => <AssetLink asset={asset} /> },
          { title: "Rows", width: "10%", cell: ([, { rows }]) => number(rows) },
          { title: "First at", cell: ([, { places }]) => places.join(", ") },
          { title: "Values", width: "18%", cell: ([, { positions }]) => listed(positions) },
        ]}
      />
      <Rest of={of} />
    </Section>
  );
}

function listed(positions: number[]): string {
  const first = positions.slice(0, MOST_POSITIONS).map((position) => `#${position}`);
  const more = positions.length - first.length;
  return first.join(", ") + (more ? ` and ${number(more)} more` : "");
}

function Places({ title, of }: { title: string; of: Result["searched"] }) {
  if (!of.totalCount) return null;
  return (
    <Section title={`${title}: ${number(of.totalCount)}`}>
      <DataTable
        label={title}
        rows={[...of.nodes.entries()]}
        keyOf={([at]) => String(at)}
        columns={[
          {
            title: "Where",
            width: "45%",
            cell: ([, { urn }]) => (urn ? readable(urn) : "All of the source"),
          },
          { title: "Source", width: "18%", cell: ([, { source }]) => source ?? "None" },
          {
            title: of.nodes[0]?.reason ? "Why" : "Rows read",
            cell: ([, { reason, rows }]) => reason ?? (rows === null ? "" : number(rows)),
          },
        ]}
      />
      <Rest of={of} />
    </Section>
  );
}

function Rest({ of }: { of: { totalCount: number; nodes: unknown[] } }) {
  const more = of.totalCount - of.nodes.length;
  return more > 0 && <CutShort>{number(more)} more are counted and not listed.</CutShort>;
}
