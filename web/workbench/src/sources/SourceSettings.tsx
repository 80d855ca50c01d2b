import { useState } from "react";

import { change } from "../api/client";
import { graphql } from "../api/graphql";
import { Action, Check, Form, type Values } from "../ui/forms";
import { type Settings, SourceFields, Verdict } from "./SourceFields";
import { inputOf, testConnection } from "./SourceForm";

const EditSource = graphql(`
  mutation EditSource($source: String!, $input: SourceChanges!) {
    editSource(source: $source, input: $input) {
      id
    }
  }
`);

const RemoveSource = graphql(`
  mutation RemoveSource($source: String!) {
    removeSource(source: $source) {
      id
    }
  }
`);

/** The form's values for a source, in the terms of an edit. */
function shown({
  name,
  target,
  runsIn,
  dialect,
  variables,
  sample,
  full,
  billed,
  refresh,
}: Settings) {
  return {
    name,
    target,
    runsIn,
    dialect,
    variables: variables.length ? variables : null,
    billed,
    full,
    everyMinutes: refresh.everyMinutes,
    sample: sample ?? !billed,
    watch: refresh.watchable && (refresh.watch ?? !refresh.everyMinutes),
  };
}

/** Only what was changed, so that a default stays one, and a colleague's edit is not undone. */
function changesOf(source: Settings, values: Values) {
  const { password, ...typed } = inputOf(values);
  const before: Record<string, unknown> = shown(source);
  const now = {
    ...typed,
    billed: !!values("billed"),
    full: !!values("full"),
    sample: !!values("sample"),
    watch: !!values("watch"),
  };
  const changes = Object.fromEntries(
    Object.entries(now).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(before[key]),
    ),
  );
  return {
    ...changes,
    // Left to its default, the watch would end with a new schedule, though its box is ticked.
    ...("everyMinutes" in changes && source.refresh.watchable ? { watch: now.watch } : {}),
    ...(password || values("noPassword") ? { password } : {}),
  };
}

export function SourceSettings(props: {
  source: Settings;
  scan: () => Promise<unknown>;
  close: () => void;
}) {
  // As it was when the form opened.
  const [source] = useState(props.source);
  const [verdict, setVerdict] = useState("");
  const { id, name, connector, queue, declaredIn, refresh } = source;

  async function run(values: Values, button: string) {
    setVerdict("");
    if (button === "test") {
      setVerdict(await testConnection({ ...inputOf(values), name, connector, queue }));
      return false;
    }
    await change(EditSource, { source: id, input: changesOf(source, values) });
    if (button === "scan") await props.scan();
    props.close();
  }

  return (
    <Form
      submit="Save"
      run={run}
      otherButtons={
        <>
          <button value="scan">Save and scan</button>
          <button value="test">Test the connection</button>
          <Action
            confirm={`Retire all that ${name} reported, and forget its credentials?`}
            run={() => change(RemoveSource, { source: id }).then(props.close)}
          >
            Remove the source
          </Action>
        </>
      }
    >
      {declaredIn && (
        <p className="notice">
          <span>
            It is declared in <code>{declaredIn}</code>. Change it there too, or the next{" "}
            <code>headwater apply</code> undoes this.
          </span>
        </p>
      )}
      <SourceFields source={source} onChange={() => setVerdict("")} />
      <Check name="sample" label="Sample its values" checked={shown(source).sample} />
      {refresh.watchable && (
        <Check name="watch" label="Scan it when its files change" checked={shown(source).watch} />
      )}
      <Verdict text={verdict} />
    </Form>
  );
}
