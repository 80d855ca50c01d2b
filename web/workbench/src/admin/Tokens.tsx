import { useState } from "react";

import { change, useApi } from "../api/client";
import { graphql, type ResultOf, type Role } from "../api/graphql";
import { useMayChange } from "../api/session";
import { plain } from "../lib/words";
import { Badge } from "../ui/badges";
import { DataTable } from "../ui/DataTable";
import { DialogButton } from "../ui/Dialog";
import { Action, Field, Form, Options } from "../ui/forms";
import { Section } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Ago } from "../ui/Time";

const TokenList = graphql(`
  query TokenList {
    tokens {
      id
      name
      owner
      role
      createdAt
      expiresAt
      revokedAt
    }
  }
`);
type Token = ResultOf<typeof TokenList>["tokens"][number];

const CreateToken = graphql(`
  mutation CreateToken($role: Role!, $name: String, $owner: String, $days: Float) {
    createToken(role: $role, name: $name, owner: $owner, expiresInDays: $days) {
      secret
    }
  }
`);

const RevokeToken = graphql(`
  mutation RevokeToken($token: String!) {
    revokeToken(token: $token) {
      id
    }
  }
`);

export function Tokens() {
  return (
    <Section
      title="Tokens"
      actions={
        useMayChange("ADMIN") && (
          <DialogButton title="New token" className="primary">
            {() => <NewToken />}
          </DialogButton>
        )
      }
    >
      <Loaded query={useApi(TokenList, {})} what="the tokens">
        {({ tokens }) => (
          <DataTable
            label="Tokens"
            rows={tokens.toReversed()}
            keyOf={(token) => token.id}
            columns={[
              { title: "Name", cell: (token) => token.name },
              { title: "Owner", cell: (token) => token.owner },
              { title: "Role", width: "7rem", cell: (token) => plain(token.role) },
              { title: "Made", width: "9rem", cell: (token) => <Ago at={token.createdAt} /> },
              {
                title: "Expires",
                width: "9rem",
                cell: ({ expiresAt }) => (expiresAt ? <Ago at={expiresAt} /> : "Never"),
              },
              {
                title: "Actions",
                width: "7rem",
                untitled: true,
                cell: (token) => <Revoke token={token} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}

function Revoke({ token: { id, name, revokedAt } }: { token: Token }) {
  const mayRevoke = useMayChange("ADMIN");
  if (revokedAt) return <Badge>revoked</Badge>;
  if (!mayRevoke) return null;
  return (
    <Action
      className="small"
      label={`Revoke ${name}`}
      confirm={`Revoke ${name}? Every browser that it signed in is signed out.`}
      run={() => change(RevokeToken, { token: id })}
    >
      Revoke
    </Action>
  );
}

function NewToken() {
  const [secret, setSecret] = useState("");
  if (secret) {
    return (
      <Field label="The new token" hint="Copy it now. It cannot be shown again.">
        <input readOnly autoFocus value={secret} onFocus={(event) => event.target.select()} />
      </Field>
    );
  }
  return (
    <Form
      submit="Make the token"
      run={async (values) => {
        const { createToken } = await change(CreateToken, {
          role: values("role") as Role,
          name: values("name") || null,
          owner: values("owner") || null,
          days: Number(values("days")) || null,
        });
        setSecret(createToken.secret);
      }}
    >
      <div className="field-row">
        <Field label="Name">
          <input name="name" />
        </Field>
        <Field label="Owner" hint="Who cases and the audit log will name.">
          <input name="owner" />
        </Field>
      </div>
      <div className="field-row">
        <Field label="Role">
          <select name="role">
            <Options of={["VIEWER", "ANALYST", "ADMIN"]} />
          </select>
        </Field>
        <Field label="Days that it lasts" hint="0 is for ever.">
          <input name="days" type="number" min={0} defaultValue={90} required />
        </Field>
      </div>
    </Form>
  );
}
