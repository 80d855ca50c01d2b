import { FolderPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";

import { ask, change, useApi } from "../api/client";
import type { Direction } from "../api/graphql";
import { useMayChange } from "../api/session";
import { shortName } from "../lib/urn";
import { DialogButton } from "../ui/Dialog";
import { Field, Form, Options, type Values } from "../ui/forms";
import { Loaded } from "../ui/states";
import { toast } from "../ui/toasts";
import { Cases } from "./CaseListPage";
import { AddAsset, CreateCase } from "./operations";

export function LineageField({ initial }: { initial?: Direction }) {
  return (
    <Field label="Bring along">
      <select name="lineage" defaultValue={initial}>
        <Options
          of={{
            "": "Nothing else",
            UPSTREAM: "Everything upstream",
            DOWNSTREAM: "Everything downstream",
            BOTH: "Everything upstream and downstream",
          }}
        />
      </select>
    </Field>
  );
}

export function AddToCase(props: { urn: string; lineage?: Direction; small?: boolean }) {
  if (!useMayChange("ANALYST")) return null;
  return (
    <DialogButton
      title={`Add ${shortName(props.urn)} to a case`}
      className={props.small ? "small" : undefined}
      button={
        <>
          <FolderPlus /> Add to a case
        </>
      }
    >
      {(close) => (
        <CaseForm
          what={shortName(props.urn)}
          add={(caseId, values) => {
            const withLineage = (values("lineage") || null) as Direction | null;
            return change(AddAsset, { caseId, name: props.urn, withLineage });
          }}
          close={close}
        >
          <LineageField initial={props.lineage} />
        </CaseForm>
      )}
    </DialogButton>
  );
}

/** Chooses a case or opens one, and adds something to it. */
export function CaseForm(props: {
  what: string;
  add: (caseId: string, values: Values) => Promise<unknown>;
  close: () => void;
  children?: ReactNode;
}) {
  const started = useApi(Cases, { status: "IN_PROGRESS" }).data?.cases.nodes ?? [];
  const opened = useApi(Cases, { status: "OPEN" });
  const [chosen, setChosen] = useState("");
  return (
    <Loaded query={opened} what="the cases">
      {({ cases }) => (
        <Form
          submit="Add"
          run={async (values) => {
            const caseId =
              chosen || (await ask(CreateCase, { title: values("title") })).createCase.id;
            // If the next step fails, trying again must not open a second case.
            setChosen(caseId);
            await props.add(caseId, values);
            props.close();
            toast(
              <>
                {props.what} was added. <Link href={`/cases/${caseId}`}>Open the case</Link>
              </>,
            );
          }}
        >
          <Field label="Case">
            <select value={chosen} onChange={(event) => setChosen(event.target.value)}>
              <option value="">A new case</option>
              {[...started, ...cases.nodes].map(({ id, title }) => (
                <option key={id} value={id}>
                  {title}
                </option>
              ))}
            </select>
          </Field>
          {!chosen && (
            <Field label="Title">
              <input name="title" required autoFocus />
            </Field>
          )}
          {props.children}
        </Form>
      )}
    </Loaded>
  );
}
