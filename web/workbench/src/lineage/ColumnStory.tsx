import { X } from "lucide-react";
import { Link } from "wouter";

import type { Direction } from "../api/graphql";
import { AddToCase } from "../cases/AddToCase";
import { Unexamined } from "../coverage/Unexamined";
import { here } from "../lib/address";
import { count, plain } from "../lib/words";
import { Stale } from "../sources/Stale";
import { AssetLink, titleOf } from "../ui/assets";
import { Badge, Labels } from "../ui/badges";
import { GapList } from "../ui/GapList";
import { CutShort } from "../ui/states";
import { Ago } from "../ui/Time";
import { HopTable } from "./HopTable";
import type { ColumnTraceResult } from "./queries";

const MOVES: Record<Direction, string> = {
  UPSTREAM: "feeds this column",
  DOWNSTREAM: "passes this column's values on",
  BOTH: "moves this column's values",
};

/** One column's trace, told in words. */
export function ColumnStory(props: { trace: ColumnTraceResult; direction: Direction }) {
  const { root, steps, relationships, indirect, gaps, truncated, leftOut } = props.trace;
  const places = new Map(
    steps.map((s) => [s.asset.urn, s.direction === "UPSTREAM" ? -s.distance : s.distance]),
  );
  const placeOf = (urn: string) => places.get(urn) ?? 0;
  const inFlowOrder = relationships.toSorted((a, b) => placeOf(a.from.urn) - placeOf(b.from.urn));
  return (
    <>
      <header>
        <h2>{titleOf(root)}</h2>
        <Labels of={root.labels} />
        {gaps.length > 0 && <Badge tone="warning">{count(gaps.length, "gap")}</Badge>}
        <span className="spacer" />
        <AddToCase urn={root.urn} lineage={props.direction} small />
        <Link className="button icon" aria-label="Stop tracing" href={here({ column: null })}>
          <X />
        </Link>
      </header>
      {truncated && <CutShort>The trace goes on beyond {count(steps.length, "column")}.</CutShort>}
      <Origins trace={props.trace} />
      <h3>Hops</h3>
      {inFlowOrder.length ? (
        <HopTable hops={inFlowOrder} label="Hops" />
      ) : (
        <p className="muted">
          {gaps.length || leftOut
            ? "None can be shown."
            : `No scanned source ${MOVES[props.direction]}.`}
        </p>
      )}
      {leftOut > 0 && <p className="muted">The filter leaves out {count(leftOut, "edge")}.</p>}
      <h3>Gaps</h3>
      {gaps.length ? <GapList gaps={gaps} /> : <p className="muted">None was met.</p>}
      <h3>Indirect dependencies</h3>
      <p className="muted">
        {indirect.length
          ? "These shape the rows on the way. Their values do not flow."
          : "None is known."}
      </p>
      {indirect.length > 0 && <HopTable hops={indirect} label="Indirect dependencies" />}
    </>
  );
}

function Origins({ trace }: { trace: ColumnTraceResult }) {
  const origins = new Set(trace.originChecks.map((check) => check.asset.urn));
  const leakOf = (urn: string) => trace.leaks.filter((leak) => leak.asset.urn === urn);
  return (
    <ul className="origins" aria-label="Origins">
      {trace.originChecks.map(({ asset, sources, queryHistory, coverage }) => {
        const unreadable = sources.reduce((sum, each) => sum + each.unreadableStatements, 0);
        return (
          <li key={asset.urn}>
            <Badge tone="accent">Origin</Badge>
            <AssetLink asset={asset} href={here({ column: asset.urn })} />
            {leakOf(asset.urn).map((leak) => (
              <Badge key={leak.label.name} tone="danger">
                {plain(leak.label.name)} {leak.certain ? "starts" : "may start"} here
              </Badge>
            ))}
            <small className="muted">
              Nothing feeds it in{" "}
              {sources.map(({ source, scannedAt }, index) => (
                <span key={source.name}>
                  {index > 0 && ", "}
                  {source.name}{" "}
                  {scannedAt && (
                    <>
                      (<Ago at={scannedAt} />)
                    </>
                  )}
                </span>
              ))}
              . Query history was {queryHistory ? "" : "not "}read.
              {unreadable > 0 &&
                ` ${count(unreadable, "statement")} could not be read, and might.`}{" "}
              <Unexamined coverage={coverage} />
            </small>
            {sources
              .filter(({ source }) => source.refresh.stale)
              .map(({ source }) => (
                <small key={source.name}>
                  {source.name}
                  <Stale source={source} />
                </small>
              ))}
          </li>
        );
      })}
      {trace.leaks
        .filter((leak) => !origins.has(leak.asset.urn))
        .map(({ asset, label, certain }) => (
          <li key={`${asset.urn} ${label.name}`}>
            <Badge tone="danger">
              {plain(label.name)} {certain ? "starts at" : "is known as far up as"}
            </Badge>
            <AssetLink asset={asset} href={here({ column: asset.urn })} />
          </li>
        ))}
    </ul>
  );
}
