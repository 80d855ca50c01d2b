import { Link } from "wouter";

import { useApi } from "../api/client";
import { graphql, type ResultOf } from "../api/graphql";
import { withParams } from "../lib/address";
import { count } from "../lib/words";
import { Badge } from "../ui/badges";

export const EXAMINATIONS = {
  WHOLE: { title: "Whole", tone: "good" },
  SAMPLED: { title: "Sampled", tone: "warning" },
  NAMES_ONLY: { title: "Names only", tone: "warning" },
  NOT_READ: { title: "Not read", tone: "danger" },
} as const;

export const SummaryFields = graphql(`
  fragment SummaryFields on Coverage {
    scope
    summary
    unexamined
  }
`);

export const ExtentFields = graphql(`
  fragment ExtentFields on CoverageEntry {
    examination
    rowsExamined
    rows
    rowsEstimated
    reason
  }
`);

const OwnEntry = graphql(
  `
    query OwnEntry($name: String!, $asOf: DateTime) {
      coverage(name: $name, asOf: $asOf) {
        ...SummaryFields
        entries(first: 1) {
          nodes {
            asset {
              urn
            }
            ...ExtentFields
          }
        }
      }
    }
  `,
  [SummaryFields, ExtentFields],
);

export function ExaminationBadge({ of }: { of: keyof typeof EXAMINATIONS }) {
  return <Badge tone={EXAMINATIONS[of].tone}>{EXAMINATIONS[of].title}</Badge>;
}

export function rowsOf(entry: ResultOf<typeof ExtentFields>): string {
  const { examination, rowsExamined, rows, rowsEstimated } = entry;
  if (rowsExamined === null) return "";
  if (examination === "WHOLE") return count(rowsExamined, "row");
  const all = rows === null ? "an unknown number of rows" : count(rows, "row");
  return `${rowsExamined.toLocaleString("en")} of ${rowsEstimated ? "an estimated " : ""}${all}`;
}

/** How much lies unexamined, with the way to the ledger. */
export function Unexamined({ coverage }: { coverage: ResultOf<typeof SummaryFields> }) {
  return (
    <span>
      {coverage.summary}{" "}
      {coverage.unexamined > 0 && (
        <Link className="in-text" href={withParams("/coverage", { name: coverage.scope })}>
          See which, and why
        </Link>
      )}
    </span>
  );
}

/** An asset's own entry in the ledger, or else the summary of what it holds. */
export function Examined({ urn, asOf }: { urn: string; asOf: string | null }) {
  const coverage = useApi(OwnEntry, { name: urn, asOf }).data?.coverage;
  if (!coverage) return null;
  const own = coverage.entries.nodes.find(({ asset }) => asset.urn === urn);
  if (!own) return <Unexamined coverage={coverage} />;
  return (
    <>
      <ExaminationBadge of={own.examination} /> {rowsOf(own)}{" "}
      <span className="muted">{own.reason}</span>
    </>
  );
}
