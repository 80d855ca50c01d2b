import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Inbox, LoaderCircle, Lock, Scissors } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

import { ApiError } from "../api/client";
import type { Role } from "../api/graphql";
import { useHasRole, useIsSnapshot } from "../api/session";
import { assetAddress } from "../lib/address";
import { readable } from "../lib/urn";

const FAILURES: Record<string, string> = {
  TIMEOUT: "This took too long, so the answer is not known",
  LIMIT_EXCEEDED: "This is more than one answer may hold",
  UNAVAILABLE: "Headwater is not answering",
  NOT_FOUND: "Nothing has that name",
  AMBIGUOUS_NAME: "Several assets have that name",
  FORBIDDEN: "Your role does not allow this",
};

/** `what` completes "Loading …" and "Could not load …". */
export function Loaded<Data>(props: {
  query: Pick<UseQueryResult<Data>, "data" | "error"> & { refetch: () => unknown };
  what: string;
  children: (data: Data) => ReactNode;
}) {
  const { query, what, children } = props;
  if (query.data === undefined) {
    if (!query.error) return <Loading what={what} />;
    return <Failed error={query.error} what={what} retry={() => void query.refetch()} />;
  }
  return (
    <>
      {query.error && (
        <p className="notice danger" role="alert">
          <CircleAlert /> This may be out of date. {query.error.message}
        </p>
      )}
      {children(query.data)}
    </>
  );
}

export function Loading({ what }: { what: string }) {
  return (
    <div className="state loading" role="status">
      <LoaderCircle className="spin" />
      <p>Loading {what}…</p>
    </div>
  );
}

export function Failed(props: { error: Error; what: string; retry: () => void }) {
  const { error, what, retry } = props;
  const known = error instanceof ApiError ? error : undefined;
  return (
    <div className="state" role="alert">
      <CircleAlert className="danger-text" />
      <strong>{FAILURES[known?.code ?? ""] ?? `Could not load ${what}`}</strong>
      {known?.candidates.length ? (
        known.candidates.map((name) => (
          <Link key={name} href={assetAddress(name)}>
            {readable(name)}
          </Link>
        ))
      ) : (
        <>
          <p>{error.message}</p>
          <button onClick={retry}>Try again</button>
        </>
      )}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="state">
      <Inbox />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Forbidden({ role, to }: { role: Role; to: string }) {
  const [isSnapshot, hasRole] = [useIsSnapshot(), useHasRole(role)];
  const [title, reason] =
    isSnapshot && hasRole
      ? ["This is a read-only snapshot", `Nobody can ${to} here.`]
      : [
          FAILURES["FORBIDDEN"],
          `It takes the role ${role.toLowerCase()} to ${to}. An admin can give you a token that has it.`,
        ];
  return (
    <div className="state">
      <Lock />
      <strong>{title}</strong>
      <p>{reason}</p>
    </div>
  );
}

export function CutShort({ children }: { children: ReactNode }) {
  return (
    <p className="notice warning">
      <Scissors />
      <span>
        <strong>Cut short.</strong> {children}
      </span>
    </p>
  );
}
