import { Link } from "wouter";

import { useApi } from "../api/client";
import { useMayChange } from "../api/session";
import { Inspector } from "../inspector/Inspector";
import { edgeKey, standsFor } from "../inspector/edgeKey";
import { ManualEdgeActions } from "../inspector/ManualEdgeActions";
import { Reports } from "../inspector/Reports";
import { useParams } from "../lib/address";
import { GapList } from "../ui/GapList";
import { useTitle } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Tabs, useTab } from "../ui/Tabs";
import { Time } from "../ui/Time";
import { Canvas } from "./Canvas";
import { CaseBadges } from "./CaseBadges";
import { CaseSettings } from "./CaseSettings";
import { ChangedLabels } from "./ChangedLabels";
import { EdgeGroups } from "./EdgeGroups";
import { Hypotheses } from "./Hypotheses";
import { Leads } from "./Leads";
import { Notes } from "./Notes";
import { type Case, CaseQuery, edgesOf } from "./operations";
import { Searches } from "./Searches";
import { Timeline } from "./Timeline";
import { useEditing } from "./useEditing";

const TABS = {
  edges: "Edges",
  gaps: "Gaps",
  notes: "Notes",
  hypotheses: "Hypotheses",
  leads: "Leads",
  timeline: "Timeline",
};

export function CasePage({ id }: { id: string }) {
  const query = useApi(CaseQuery, { id });
  useTitle(query.data?.case?.title ?? "Case");
  return (
    <main className="workspace">
      <Loaded query={query} what="the case">
        {({ case: found }) =>
          found ? (
            <Workspace of={found} />
          ) : (
            <Empty title="There is no such case, or it is restricted to its members">
              <Link href="/cases">See the cases that are open to you</Link>
            </Empty>
          )
        }
      </Loaded>
    </main>
  );
}

function Workspace({ of }: { of: Case }) {
  const editable = useMayChange("ANALYST") && of.status !== "CLOSED";
  const editing = useEditing(of.id, editable);
  const tab = useTab(TABS);
  const selected = useParams().get("edge");
  const shared = { of, editable };
  const edges = edgesOf(of).filter((edge) => selected && standsFor(selected, edgeKey(edge)));
  const keys = new Set(edges.map(edgeKey));
  return (
    <>
      <header className="heading">
        <div>
          <p className="breadcrumbs">
            <Link href="/cases">Cases</Link> / opened by {of.author} on <Time at={of.createdAt} />
            {of.assignee && `, assigned to ${of.assignee}`}
          </p>
          <div className="title">
            <h1>{of.title}</h1>
            <CaseBadges of={of} />
          </div>
        </div>
        <div className="actions">
          <CaseSettings of={of} />
        </div>
      </header>
      <div className="case">
        <Canvas {...shared} editing={editing} />
        <section className="case-side" aria-label="The case's record">
          <Tabs label="Parts of the case" tabs={TABS} resets={{ after: null }} />
          <div className="scrolled" role="group" aria-label={TABS[tab]} tabIndex={0}>
            {tab === "edges" && <EdgeGroups {...shared} />}
            {tab === "edges" && <ChangedLabels of={of} />}
            {tab === "gaps" &&
              (of.gaps.length ? (
                <GapList gaps={of.gaps} />
              ) : (
                <Empty title="No gap is known beside the case's assets" />
              ))}
            {tab === "notes" && <Notes {...shared} />}
            {tab === "hypotheses" && <Hypotheses {...shared} />}
            {tab === "leads" && <Leads {...shared} />}
            {tab === "leads" && <Searches caseId={of.id} />}
            {tab === "timeline" && <Timeline caseId={of.id} />}
          </div>
        </section>
        {selected && (
          <Inspector
            keys={keys.size ? [...keys] : [selected]}
            wide={keys.size === 1 && edges.length > 1}
          >
            <Reports
              edges={edges}
              actions={(edge) =>
                editable && <ManualEdgeActions edge={edge} remove={editing.edits.erase} />
              }
            />
          </Inspector>
        )}
      </div>
    </>
  );
}
