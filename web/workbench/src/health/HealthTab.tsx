import { change, useApi } from "../api/client";
import { graphql } from "../api/graphql";
import { useMayChange } from "../api/session";
import { count } from "../lib/words";
import { untilDone } from "../sources/JobStatus";
import { DialogButton } from "../ui/Dialog";
import { Action } from "../ui/forms";
import { Section } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Ago } from "../ui/Time";
import { toast } from "../ui/toasts";
import { DiagnosisSection } from "./DiagnosisSection";
import { HealthBadge } from "./HealthBadge";
import { ExpectationFields, MonitorForm } from "./MonitorForm";
import { Plots, SeriesFields } from "./Plot";

export const TableHealth = graphql(
  `
    query TableHealth($name: String!) {
      health(names: [$name]) {
        status
        detail
        monitor {
          measuredAt
          findings {
            signal
          }
          expectations {
            ...ExpectationFields
          }
          series {
            ...SeriesFields
          }
        }
      }
    }
  `,
  [ExpectationFields, SeriesFields],
);

const Check = graphql(`
  mutation Check($names: [String!]) {
    check(names: $names) {
      id
    }
  }
`);

const MonitorUpstream = graphql(`
  mutation MonitorUpstream($name: String!) {
    addProposedMonitors(name: $name) {
      id
    }
  }
`);

const RemoveMonitor = graphql(`
  mutation RemoveMonitor($name: String!) {
    removeMonitor(name: $name) {
      id
    }
  }
`);

const AcceptChanges = graphql(`
  mutation AcceptChanges($name: String!) {
    acceptChanges(name: $name) {
      id
    }
  }
`);

export async function checkNow(names: string[] | null): Promise<void> {
  await untilDone((await change(Check, { names })).check.id);
}

export function HealthTab({ table: name }: { table: string }) {
  const isAnalyst = useMayChange("ANALYST");
  async function monitorUpstream() {
    const { addProposedMonitors } = await change(MonitorUpstream, { name });
    toast(`${count(addProposedMonitors.length, "monitor")} added.`);
  }
  return (
    <div className="scrolled">
      <div className="page">
        <Loaded query={useApi(TableHealth, { name })} what="its health">
          {({ health: [health] }) => {
            if (!health) return null;
            const { status, detail, monitor } = health;
            const actions = (
              <>
                {monitor?.findings.some(({ signal }) => signal === "SCHEMA") && (
                  <Action run={() => change(AcceptChanges, { name }).then(() => checkNow([name]))}>
                    Accept its new columns
                  </Action>
                )}
                {monitor && <Action run={() => checkNow([name])}>Check now</Action>}
                <DialogButton title={monitor ? "Edit the monitor" : "Monitor it"}>
                  {(close) => (
                    <MonitorForm table={name} now={monitor?.expectations} close={close} />
                  )}
                </DialogButton>
                <Action run={monitorUpstream}>Monitor all upstream</Action>
                {monitor && (
                  <Action
                    confirm="Stop monitoring this table?"
                    run={() => change(RemoveMonitor, { name })}
                  >
                    Stop
                  </Action>
                )}
              </>
            );
            return (
              <Section title="Signals" actions={isAnalyst && actions}>
                <p className="padded">
                  <HealthBadge of={status} /> {detail}{" "}
                  {monitor?.measuredAt && (
                    <span className="muted">
                      Measured <Ago at={monitor.measuredAt} />.
                    </span>
                  )}
                </p>
                {!!monitor?.series.length && <Plots of={monitor.series} />}
              </Section>
            );
          }}
        </Loaded>
        <DiagnosisSection table={name} />
      </div>
    </div>
  );
}
