import { Link } from "wouter";

import { useApi } from "../api/client";
import { AssetFields, GapFields } from "../api/fragments";
import { graphql, type ResultOf } from "../api/graphql";
import { AddToCase } from "../cases/AddToCase";
import { SummaryFields, Unexamined } from "../coverage/Unexamined";
import { useLabelNames } from "../home/SearchBox";
import { setParams, useParams, withParams } from "../lib/address";
import { download, toCsv } from "../lib/files";
import { groupBy } from "../lib/groupBy";
import { columnOf, readable, shortName } from "../lib/urn";
import { count, plain } from "../lib/words";
import { AssetLink } from "../ui/assets";
import { Badge, Labels, VISIBILITIES } from "../ui/badges";
import { DataTable } from "../ui/DataTable";
import { Choice } from "../ui/forms";
import { GapList } from "../ui/GapList";
import { Page, Section } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Ago } from "../ui/Time";
import { ReviewLabel, TakeBack } from "./LabelActions";

const Exposure = graphql(
  `
    query Exposure($label: String) {
      exposure(label: $label) {
        places {
          name
          origin
          visibility
          masks
          contradictsMask
          maskDoubt
          asset {
            ...AssetFields
          }
          detection {
            evidence
            matches
            valuesExamined
            counted
            places
            paths
          }
          path {
            from {
              urn
            }
          }
        }
        dismissals {
          asset {
            ...AssetFields
          }
          label
          author
          note
          createdAt
          lapse
        }
        unscannedSystems {
          urn
          placeholders {
            urn
          }
        }
        gaps {
          ...GapFields
        }
        coverage {
          ...SummaryFields
        }
      }
    }
  `,
  [AssetFields, GapFields, SummaryFields],
);
type Result = ResultOf<typeof Exposure>["exposure"];
type Place = Result["places"][number];
type Dismissal = Result["dismissals"][number];

const TITLES = { CLEAR: "In the clear", RECOVERABLE: "Recoverable", MASKED: "Masked" };

export function ExposurePage() {
  const label = useParams().get("label") ?? "";
  const names = [...useLabelNames(), label].filter(Boolean);
  const query = useApi(Exposure, { label: label || null });
  const exposure = query.data?.exposure;
  return (
    <Page
      title={label ? `Exposure: ${plain(label)}` : "Exposure"}
      lead="Every column and file that holds sensitive data, whether it was found there or flows there."
      actions={
        <>
          <Choice
            label="Label"
            choices={{ "": "All labels", ...Object.fromEntries(names.map((n) => [n, plain(n)])) }}
            value={label}
            onChange={(label) => setParams({ label })}
          />
          <button
            disabled={!exposure}
            onClick={() => exposure && download("exposure.csv", asCsv(exposure), "text/csv")}
          >
            Export as CSV
          </button>
        </>
      }
    >
      <Loaded query={query} what="the exposure">
        {({ exposure: { places, dismissals, unscannedSystems, gaps, coverage } }) => (
          <>
            <p className={`notice ${coverage.unexamined ? "warning" : ""}`}>
              <Unexamined coverage={coverage} />
            </p>
            {!places.length && <Empty title="No column or file is known to hold it" />}
            {unscannedSystems.map(({ urn, placeholders }) => (
              <p key={urn} className="notice warning">
                <span>
                  It flows, or may, into {count(placeholders.length, "asset")} of{" "}
                  <Link href={withParams("/placeholders", { system: urn })}>{readable(urn)}</Link>,
                  which is not yet scanned.
                </span>
              </p>
            ))}
            {[...groupBy(places, (place) => place.visibility)].map(([visibility, found]) => (
              <Section
                key={visibility}
                title={`${TITLES[visibility]}: ${found.length}`}
                actions={<span className="muted">{VISIBILITIES[visibility].means}</span>}
              >
                <Places title={TITLES[visibility]} places={found} />
              </Section>
            ))}
            {dismissals.length > 0 && (
              <Section
                title={`Dismissed: ${dismissals.length}`}
                actions={
                  <span className="muted">Left out above, with all that only they feed.</span>
                }
              >
                <Dismissals dismissals={dismissals} />
              </Section>
            )}
            {gaps.length > 0 && (
              <Section title="Where it may lie or go on, unseen">
                <GapList gaps={gaps} />
              </Section>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Places({ title, places }: { title: string; places: Place[] }) {
  return (
    <DataTable
      label={title}
      rows={places}
      keyOf={(place) => `${place.asset.urn} ${place.name}`}
      columns={[
        { title: "Column or file", width: "28%", cell: ({ asset }) => <AssetLink asset={asset} /> },
        { title: "Label", width: "19%", cell: (place) => <Labels of={[place]} /> },
        {
          title: "How we know",
          cell: (place) => (
            <>
              {reasonOf(place)}{" "}
              {place.contradictsMask && <Badge tone="danger">despite a mask</Badge>}
            </>
          ),
        },
        {
          title: "Actions",
          width: "14rem",
          untitled: true,
          cell: ({ asset, name }) => (
            <span className="badges">
              <ReviewLabel name={asset.urn} label={name} />
              <AddToCase urn={asset.urn} lineage="UPSTREAM" small />
            </span>
          ),
        },
      ]}
    />
  );
}

function Dismissals({ dismissals }: { dismissals: Dismissal[] }) {
  return (
    <DataTable
      label="Dismissed"
      rows={dismissals}
      keyOf={({ asset, label }) => `${asset.urn} ${label}`}
      columns={[
        { title: "Column or file", width: "28%", cell: ({ asset }) => <AssetLink asset={asset} /> },
        { title: "Label", width: "19%", cell: ({ label }) => plain(label) },
        {
          title: "Why",
          cell: (dismissal) => (
            <>
              {dismissal.lapse && <Badge tone="warning">lapsed</Badge>} {groundsOf(dismissal)}
            </>
          ),
        },
        { title: "When", width: "7rem", cell: ({ createdAt }) => <Ago at={createdAt} /> },
        {
          title: "Actions",
          width: "7rem",
          untitled: true,
          cell: ({ asset, label }) => <TakeBack name={asset.urn} label={label} />,
        },
      ]}
    />
  );
}

function groundsOf({ author, note, lapse }: Dismissal): string {
  return [lapse, `Dismissed by ${author}${note ? `: ${note}` : ""}`].filter(Boolean).join(" ");
}

function reasonOf({ asset, origin, detection, path, masks, maskDoubt }: Place): string {
  if (origin === "DECLARED") return "Declared by an analyst";
  const [first] = path;
  if (origin === "INHERITED" && first) {
    const hidden = masks.length ? `, hidden by ${masks.map(plain).join(", ").toLowerCase()}` : "";
    const way = `From ${shortName(first.from.urn)}, ${count(path.length, "hop")} up${hidden}`;
    return maskDoubt ? `${way}. ${maskDoubt}` : way;
  }
  const inside = detection?.paths.length ? `, at ${detection.paths.join(", ")}` : "";
  if (detection?.evidence !== "VALUES") {
    return inside ? `Suggested by a key's name${inside}` : "Suggested by its name";
  }
  const { matches, valuesExamined, counted, places } = detection;
  const value = counted ? "counted value" : "examined value";
  const examined = count(valuesExamined, columnOf(asset.urn) === null ? "line" : value);
  const where = places.length ? ` (${places.join(", ")})` : "";
  return `Found in ${matches.toLocaleString("en")} of ${examined}${where}${inside}`;
}

function asCsv({ places, dismissals, unscannedSystems, gaps, coverage }: Result): string {
  return toCsv([
    ["asset", "label", "state", "reason"],
    ...places.map((place) => [
      place.asset.urn,
      place.name,
      place.visibility.toLowerCase(),
      reasonOf(place),
    ]),
    ...dismissals.map((each) => [
      each.asset.urn,
      each.label,
      each.lapse ? "dismissal lapsed" : "dismissed",
      groundsOf(each),
    ]),
    ...unscannedSystems.flatMap(({ placeholders }) =>
      placeholders.map(({ urn }) => [urn, "", "not yet scanned", "It flows here, or may."]),
    ),
    ...gaps.map((gap) => [gap.asset.urn, "", "gap", gap.detail]),
    ["", "", "coverage", coverage.summary],
  ]);
}
