import { FolderPlus } from "lucide-react";
import { Link, useLocation } from "wouter";

import { ask, change, useApi } from "../api/client";
import { graphql } from "../api/graphql";
import { useMayChange } from "../api/session";
import { CaseForm } from "../cases/AddToCase";
import { isUnderWay, JobFields, JobStatus, POLL_MILLISECONDS } from "../sources/JobStatus";
import { DataTable } from "../ui/DataTable";
import { DialogButton } from "../ui/Dialog";
import { Action, Check, Field, Form } from "../ui/forms";
import { Page, Section } from "../ui/Page";
import { Empty, Forbidden, Loaded } from "../ui/states";
import { Time } from "../ui/Time";
import { ResultFields, SearchResult } from "./SearchResult";

const FindValues = graphql(`
  mutation FindValues($lookFor: [String!]!, $everywhere: Boolean!, $billed: Boolean!) {
    findValues(lookFor: $lookFor, everywhere: $everywhere, billed: $billed) {
      id
    }
  }
`);

const Searches = graphql(`
  query Searches {
    valueSearches {
      id
      author
      createdAt
      summary
    }
  }
`);

const Search = graphql(
  `
    query ValueSearch($id: ID!) {
      valueSearch(id: $id) {
        author
        createdAt
        job {
          ...JobFields
        }
        ...ResultFields
      }
    }
  `,
  [JobFields, ResultFields],
);

const Cancel = graphql(`
  mutation CancelSearch($id: ID!) {
    cancelValueSearch(id: $id) {
      id
    }
  }
`);

const AddSearch = graphql(`
  mutation AddSearch($caseId: ID!, $searchId: ID!) {
    addSearchToCase(caseId: $caseId, searchId: $searchId) {
      id
    }
  }
`);

export function FindPage() {
  const [, go] = useLocation();
  const maySearch = useMayChange("ANALYST");
  return (
    <Page
      title="Find a value"
      lead="Where is this card, or this person's email? The sources are searched for it, in any spelling."
    >
      {maySearch ? (
        <>
          <Form
            submit="Find"
            run={async (values) => {
              const { findValues } = await ask(FindValues, {
                lookFor: values("values", { exact: true }).split(/\r?\n/),
                everywhere: Boolean(values("everywhere")),
                billed: Boolean(values("billed")),
              });
              go(`/find/${findValues.id}`);
            }}
          >
            <Field
              label="Values, one to a line"
              hint="They are never stored or logged. The audit log keeps who searched, and for which kinds."
            >
              {/* A browser may keep what it completes, and send away what it spell-checks. */}
              <textarea name="values" rows={4} required autoComplete="off" spellCheck={false} />
            </Field>
            <Check
              name="everywhere"
              label="Look everywhere, not only where labels and lineage lead"
            />
            <Check name="billed" label="Also search sources whose queries cost money" />
          </Form>
          <Earlier />
        </>
      ) : (
        <Forbidden role="ANALYST" to="search for values" />
      )}
    </Page>
  );
}

function Earlier() {
  return (
    <Loaded query={useApi(Searches, {})} what="the earlier searches">
      {({ valueSearches }) =>
        valueSearches.length > 0 && (
          <Section title="Earlier searches">
            <DataTable
              label="Earlier searches"
              rows={valueSearches}
              keyOf={({ id }) => id}
              columns={[
                { title: "When", width: "16%", cell: ({ createdAt }) => <Time at={createdAt} /> },
                { title: "Who", width: "16%", cell: ({ author }) => author },
                {
                  title: "Result",
                  cell: ({ id, summary }) => <Link href={`/find/${id}`}>{summary}</Link>,
                },
              ]}
            />
          </Section>
        )
      }
    </Loaded>
  );
}

export function FindResultPage({ id }: { id: string }) {
  const query = useApi(
    Search,
    { id },
    { poll: (data) => isUnderWay(data?.valueSearch?.job) && 2 * POLL_MILLISECONDS },
  );
  const search = query.data?.valueSearch;
  const mayChange = useMayChange("ANALYST");
  const action = isUnderWay(search?.job) ? (
    <Action run={() => change(Cancel, { id })}>Cancel</Action>
  ) : (
    <AddSearchToCase searchId={id} />
  );
  return (
    <Page
      title="Search for values"
      lead={
        search && (
          <>
            By {search.author}, <Time at={search.createdAt} />
          </>
        )
      }
      actions={
        <>
          <Link href="/find">New search</Link>
          {search && mayChange && action}
        </>
      }
    >
      <Loaded query={query} what="the search">
        {({ valueSearch }) =>
          valueSearch ? (
            <>
              {valueSearch.job && valueSearch.job.state !== "SUCCEEDED" && (
                <JobStatus job={valueSearch.job} />
              )}
              <SearchResult result={valueSearch} />
            </>
          ) : (
            <Empty title="No such search">It is somebody else's, or it was pruned.</Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function AddSearchToCase({ searchId }: { searchId: string }) {
  return (
    <DialogButton
      title="Add this search and its places to a case"
      button={
        <>
          <FolderPlus /> Add to a case
        </>
      }
    >
      {(close) => (
        <CaseForm
          what="The search"
          add={(caseId) => change(AddSearch, { caseId, searchId })}
          close={close}
        />
      )}
    </DialogButton>
  );
}
