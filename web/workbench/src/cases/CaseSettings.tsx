import { useState } from "react";

import { change } from "../api/client";
import { graphql, type VariablesOf } from "../api/graphql";
import { useMayChange } from "../api/session";
import { DialogButton } from "../ui/Dialog";
import { Action, Check, Field, Form, Options } from "../ui/forms";
import type { Case } from "./operations";

const UpdateCase = graphql(`
  mutation UpdateCase($id: ID!, $changes: CaseChanges!, $version: Int!) {
    updateCase(id: $id, changes: $changes, expectedVersion: $version) {
      id
    }
  }
`);
type Changes = VariablesOf<typeof UpdateCase>["changes"];

const ReopenCase = graphql(`
  mutation ReopenCase($id: ID!) {
    reopenCase(id: $id) {
      id
    }
  }
`);

export function CaseSettings({ of }: { of: Case }) {
  if (!useMayChange("ANALYST")) return null;
  if (of.status === "CLOSED")
    return <Action run={() => change(ReopenCase, { id: of.id })}>Reopen</Action>;
  return (
    <DialogButton title="Edit or close">
      {(close) => <SettingsForm of={of} close={close} />}
    </DialogButton>
  );
}

function SettingsForm(props: { of: Case; close: () => void }) {
  // As it was when the form opened, so that a colleague's edit since then is not overwritten.
  const [of] = useState(props.of);
  return (
    <Form
      submit="Save"
      run={async (values) => {
        const changes = {
          title: values("title"),
          status: values("status"),
          severity: values("severity") || null,
          assignee: values("assignee") || null,
          conclusion: values("conclusion") || null,
          restricted: !!values("restricted"),
          members: values("members")
            .split(/\s*\n\s*/)
            .filter(Boolean),
        } as Changes;
        await change(UpdateCase, { id: of.id, changes, version: of.version });
        props.close();
      }}
    >
      <Field label="Title">
        <input name="title" required defaultValue={of.title} />
      </Field>
      <div className="field-row">
        <Field label="Status" hint="Closing pins and locks it.">
          <select name="status" defaultValue={of.status}>
            <Options of={["OPEN", "IN_PROGRESS", "CLOSED"]} />
          </select>
        </Field>
        <Field label="Severity">
          <select name="severity" defaultValue={of.severity ?? ""}>
            <Options of={["", "LOW", "MEDIUM", "HIGH", "CRITICAL"]} />
          </select>
        </Field>
        <Field label="Assignee">
          <input name="assignee" defaultValue={of.assignee ?? ""} />
        </Field>
      </div>
      <Field label="Conclusion">
        <textarea name="conclusion" rows={3} defaultValue={of.conclusion ?? ""} />
      </Field>
      <Field label="Members, one on each line">
        <textarea name="members" rows={2} defaultValue={of.members.join("\n")} />
      </Field>
      <Check name="restricted" label="Only its members can see it" checked={of.restricted} />
    </Form>
  );
}
