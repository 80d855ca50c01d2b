import { useState } from "react";

import { ask, change } from "../api/client";
import { graphql, type VariablesOf } from "../api/graphql";
import { Form, type Values } from "../ui/forms";
import { untilDone } from "./JobStatus";
import { SourceFields, Verdict } from "./SourceFields";

const Scan = graphql(`
  mutation Scan($input: ScanInput!) {
    scan(input: $input) {
      id
    }
  }
`);

const AddSource = graphql(`
  mutation AddSource($input: ScanInput!) {
    addSource(input: $input) {
      id
    }
  }
`);

const TestConnection = graphql(`
  mutation TestConnection($input: ScanInput!) {
    testConnection(input: $input) {
      id
    }
  }
`);

export function inputOf(values: Values) {
  const variables = values("variables");
  return {
    target: values("target"),
    password: values("password", { exact: true }) || null,
    name: values("name") || null,
    dialect: values("dialect") || null,
    runsIn: values("runsIn") || null,
    variables: variables ? variables.split(/\s*\n\s*/) : null,
    everyMinutes: Number(values("every")) || null,
    // Unticked leaves it to the connector, so that a warehouse stays billed.
    billed: values("billed") ? true : null,
    full: values("full") ? true : null,
  };
}

/** Says that the target can be read, or throws why not. */
export async function testConnection(input: VariablesOf<typeof TestConnection>["input"]) {
  const job = await untilDone((await ask(TestConnection, { input })).testConnection.id);
  return `It can be read, with the ${job.connector} connector.`;
}

export function SourceForm({ close }: { close: () => void }) {
  const [verdict, setVerdict] = useState("");

  async function run(values: Values, button: string) {
    const input = inputOf(values);
    setVerdict("");
    if (button === "test") {
      setVerdict(await testConnection(input));
      return false;
    }
    // A scan alone would read every row only once.
    if (button === "save" || input.full) await change(AddSource, { input });
    if (button !== "save") await change(Scan, { input });
    close();
  }

  return (
    <Form
      submit="Add and scan"
      run={run}
      otherButtons={
        <>
          <button value="test">Test the connection</button>
          <button value="save">Add without scanning</button>
        </>
      }
    >
      <SourceFields onChange={() => setVerdict("")} />
      <Verdict text={verdict} />
    </Form>
  );
}
