import { graphql, type ResultOf } from "../api/graphql";
import { Check, Field, Options } from "../ui/forms";

export const SettingsFields = graphql(`
  fragment SettingsFields on Source {
    id
    name
    target
    hasPassword
    connector
    declaredIn
    runsIn
    dialect
    variables
    sample
    full
    billed
    queue
    refresh {
      everyMinutes
      watch
      watchable
    }
  }
`);
export type Settings = ResultOf<typeof SettingsFields>;

const SCHEDULES = {
  "0": "No schedule",
  "15": "Every 15 minutes",
  "60": "Every hour",
  "1440": "Every day",
};

/** What adding a source and editing one both ask for. `onChange` hears of a new connection. */
export function SourceFields({ source, onChange }: { source?: Settings; onChange: () => void }) {
  const minutes = source?.refresh.everyMinutes;
  return (
    <>
      <Field
        label="Connection URL, or path"
        hint={
          <>
            Such as <code>postgresql://user@host/shop</code>, or an absolute path on the worker's
            machine.
          </>
        }
      >
        <input
          name="target"
          required
          defaultValue={source?.target ?? ""}
          autoComplete="off"
          spellCheck={false}
          onChange={onChange}
        />
      </Field>
      <Field
        label={source?.hasPassword ? "New password" : "Password"}
        hint={
          <>
            Or a token, or <code>{"${VARIABLE}"}</code> of the worker's environment.
            {source?.hasPassword && " Leave it empty to keep the one that is stored."}
          </>
        }
      >
        <input name="password" type="password" autoComplete="new-password" onChange={onChange} />
      </Field>
      {source?.hasPassword && <Check name="noPassword" label="Forget the stored password" />}
      <div className="field-row">
        <Field label="Name">
          <input name="name" defaultValue={source?.name} placeholder="By default, the target" />
        </Field>
        <Field label="Schedule">
          <select name="every" defaultValue={minutes ?? 0}>
            <Options
              of={{ ...(minutes ? { [minutes]: `Every ${minutes} minutes` } : {}), ...SCHEDULES }}
            />
          </select>
        </Field>
      </div>
      <div className="field-row">
        <Field label="Runs in" hint="For SQL and dbt files: their database.">
          <input
            name="runsIn"
            defaultValue={source?.runsIn ?? ""}
            placeholder="postgres://host/shop"
            spellCheck={false}
          />
        </Field>
        <Field label="Dialect" hint="Where the database does not tell it.">
          <input
            name="dialect"
            defaultValue={source?.dialect ?? ""}
            placeholder="snowflake"
            spellCheck={false}
          />
        </Field>
      </div>
      <Field
        label="Variables"
        hint={
          <>
            For templates in SQL files: one <code>name=value</code> to a line.
          </>
        }
      >
        <textarea
          name="variables"
          rows={2}
          defaultValue={source?.variables.join("\n") ?? ""}
          placeholder="schema=sales"
          spellCheck={false}
        />
      </Field>
      <Check
        name="billed"
        label="Billed: query it only when someone asks"
        checked={source?.billed}
      />
      <Check
        name="full"
        label="Full: read every row of its tables at each scan, not a sample"
        checked={source?.full}
      />
    </>
  );
}

export function Verdict({ text }: { text: string }) {
  if (!text) return null;
  return (
    <p className="notice good" role="status">
      {text}
    </p>
  );
}
