import { ask, change } from "../api/client";
import { graphql } from "../api/graphql";
import { useMayChange } from "../api/session";
import { columnOf, shortName } from "../lib/urn";
import { count, plain } from "../lib/words";
import { untilDone } from "../sources/JobStatus";
import { DialogButton } from "../ui/Dialog";
import { Action, Field, Form } from "../ui/forms";
import { toast } from "../ui/toasts";

const Count = graphql(`
  mutation CountMatches($name: String!, $label: String!) {
    countMatches(name: $name, label: $label) {
      id
    }
  }
`);
const Counted = graphql(`
  query Counted($id: ID!) {
    job(id: $id) {
      counts {
        rows
        matches
      }
    }
  }
`);
const Dismiss = graphql(`
  mutation DismissLabel($name: String!, $label: String!, $note: String) {
    dismissLabel(name: $name, label: $label, note: $note) {
      urn
    }
  }
`);
const Reset = graphql(`
  mutation ResetLabel($name: String!, $label: String!) {
    resetLabel(name: $name, label: $label) {
      urn
    }
  }
`);

/** A column's URN, and one of its labels. */
interface Target {
  name: string;
  label: string;
}

async function countEveryRow(target: Target) {
  const { id } = (await ask(Count, target)).countMatches;
  await untilDone(id);
  const counts = (await ask(Counted, { id })).job?.counts;
  const matches = (counts?.matches ?? 0).toLocaleString("en");
  toast(`${matches} of ${count(counts?.rows ?? 0, "row")} match.`);
}

export function ReviewLabel(target: Target) {
  if (!useMayChange("ANALYST")) return null;
  return (
    <DialogButton
      title={`${plain(target.label)} in ${shortName(target.name)}`}
      button="Review"
      className="small"
    >
      {(close) => (
        <Form
          submit="Dismiss the label"
          run={async (values) => {
            await change(Dismiss, { ...target, note: values("note") });
            close();
          }}
        >
          {columnOf(target.name) !== null && (
            <>
              <p>A count reads every row, also of a view. What it finds is a label.</p>
              <div className="actions">
                <Action run={() => countEveryRow(target).then(close)}>Count every row</Action>
              </div>
            </>
          )}
          <Field
            label={`Why the ${columnOf(target.name) === null ? "file" : "column"} is safe`}
            hint="A dismissal lapses when what feeds the column changes."
          >
            <input name="note" required />
          </Field>
        </Form>
      )}
    </DialogButton>
  );
}

export function TakeBack(target: Target) {
  if (!useMayChange("ANALYST")) return null;
  return (
    <Action className="small" run={() => change(Reset, target)}>
      Take back
    </Action>
  );
}
