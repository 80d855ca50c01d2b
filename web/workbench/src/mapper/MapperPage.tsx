import { Link } from "wouter";

import { useMayChange } from "../api/session";
import { here, oneOf, setParams, useParams } from "../lib/address";
import { keysOf, KINDS } from "../lib/words";
import { AssetField } from "../ui/AssetField";
import { Check, Field, Form, Options } from "../ui/forms";
import { Page, Section } from "../ui/Page";
import { Forbidden } from "../ui/states";
import { MappingList } from "./MappingList";
import { Preview } from "./Preview";
import { GRAINS, readRule, SIDES } from "./rule";
import { Run } from "./Run";

const STEPS = { scopes: "Scopes", names: "Names", preview: "Preview", run: "Run" };
type Draft = ReturnType<typeof readRule>;

export function MapperPage() {
  const params = useParams();
  const rule = readRule(params);
  const step = rule.source && rule.target ? oneOf(params.get("step"), keysOf(STEPS)) : "scopes";
  const reached = keysOf(STEPS).indexOf(step);
  const steps = (
    <ol className="steps">
      {keysOf(STEPS).map((each, index) => (
        <li key={each} aria-current={each === step ? "step" : undefined}>
          {index < reached ? (
            <Link href={here({ step: each, job: null })}>{STEPS[each]}</Link>
          ) : (
            STEPS[each]
          )}
        </li>
      ))}
    </ol>
  );
  return (
    <Page
      title="Lineage mapper"
      lead="Where no system reports lineage, link many assets at once by their names. The edges are manual, and can be undone whole."
    >
      {useMayChange("ANALYST") ? (
        <Section title="A new mapping" actions={steps}>
          <div className="padded stack" key={JSON.stringify(rule)}>
            {step === "scopes" && <Scopes rule={rule} />}
            {step === "names" && <Names rule={rule} />}
            {step === "preview" && <Preview rule={rule} />}
            {step === "run" && <Run jobId={params.get("job") ?? ""} />}
          </div>
        </Section>
      ) : (
        <Forbidden role="ANALYST" to="map lineage" />
      )}
      <MappingList />
    </Page>
  );
}

function Scopes({ rule }: { rule: Draft }) {
  return (
    <Form
      submit="Next"
      run={async (values) =>
        setParams({
          source: values("source"),
          target: values("target"),
          grain: values("grain"),
          step: "names",
        })
      }
    >
      <p className="muted">
        A scope is a system, a database, a schema, a folder, a table or a file.
      </p>
      <div className="field-row">
        <AssetField name="source" label="Data comes from" initial={rule.source} />
        <AssetField name="target" label="And goes to" initial={rule.target} />
        <Field label="Link">
          <select name="grain" defaultValue={rule.grain}>
            <Options of={GRAINS} />
          </select>
        </Field>
      </div>
    </Form>
  );
}

function Names({ rule }: { rule: Draft }) {
  const fields = ["prefix", "suffix", "affixed", "kind", "ignoreCase", "ignoreSeparators"];
  return (
    <Form
      submit="Preview"
      run={async (values) =>
        setParams({
          ...Object.fromEntries(fields.map((name) => [name, values(name, { exact: true })])),
          step: "preview",
        })
      }
    >
      <p className="muted">
        Names match as Name, prefix + Name, Name + suffix, or both. Leave out what does not apply.
      </p>
      <div className="field-row">
        <Field label="Prefix">
          <input name="prefix" defaultValue={rule.prefix} placeholder="stg_" />
        </Field>
        <Field label="Suffix">
          <input name="suffix" defaultValue={rule.suffix} placeholder="_v2" />
        </Field>
        <Field label="They stand on">
          <select name="affixed" defaultValue={rule.affixed}>
            <Options of={SIDES} />
          </select>
        </Field>
        <Field label="The arrows say">
          <select name="kind" defaultValue={rule.kind}>
            <Options of={KINDS} />
          </select>
        </Field>
      </div>
      <Check name="ignoreCase" label="Ignore case" checked={rule.ignoreCase} />
      <Check
        name="ignoreSeparators"
        label="Ignore separators: _ - . and spaces"
        checked={rule.ignoreSeparators}
      />
    </Form>
  );
}
