import { Link } from "wouter";

import { change, useApi } from "../api/client";
import { graphql, type ResultOf } from "../api/graphql";
import { useMayChange } from "../api/session";
import { here, useParams } from "../lib/address";
import { count, plain } from "../lib/words";
import { DataTable } from "../ui/DataTable";
import { Action } from "../ui/forms";
import { Section } from "../ui/Page";
import { Pager, useCursor } from "../ui/Pager";
import { CutShort, Empty, Loaded } from "../ui/states";
import { Ago } from "../ui/Time";
import {
  isUnderWay,
  type Job,
  JobFields,
  JobQuery,
  JobStatus,
  POLL_MILLISECONDS,
} from "./JobStatus";

const Jobs = graphql(
  `
    query Jobs($source: String, $after: String) {
      jobs(source: $source, first: 50, after: $after) {
        totalCount
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          ...JobFields
          trigger
          requestedBy
          target
          createdAt
          startedAt
          finishedAt
          source {
            name
          }
          counts {
            changed
            retired
          }
        }
      }
    }
  `,
  [JobFields],
);
type Listed = ResultOf<typeof Jobs>["jobs"]["nodes"][number];

const CancelJob = graphql(`
  mutation CancelJob($id: ID!) {
    cancelJob(id: $id) {
      id
    }
  }
`);

const TRIGGERS = {
  REQUEST: "Headwater",
  CHANGE: "A change to its files",
  SCHEDULE: "Its schedule",
};
/** Jobs also start by themselves. */
const IDLE_POLL_MILLISECONDS = 4000;

export function pollingFor(jobs: (Job | null)[] = []): number {
  return jobs.some(isUnderWay) ? POLL_MILLISECONDS : IDLE_POLL_MILLISECONDS;
}

export function JobList() {
  const source = useParams().get("source");
  const query = useApi(
    Jobs,
    { source, after: useCursor() },
    { poll: (data) => pollingFor(data?.jobs.nodes) },
  );
  return (
    <Section
      title={source ? `Jobs of ${source}` : "Newest first"}
      actions={source && <Link href={here({ source: null, after: null })}>All jobs</Link>}
    >
      <Loaded query={query} what="the jobs">
        {({ jobs }) =>
          jobs.nodes.length ? (
            <>
              <DataTable
                label="Jobs"
                rows={jobs.nodes}
                keyOf={(job) => job.id}
                columns={[
                  {
                    title: "Job",
                    cell: (job) => (
                      <div className="lines">
                        {plain(job.kind)}
                        <small className="muted">{job.source?.name ?? job.target}</small>
                      </div>
                    ),
                  },
                  {
                    title: "Started by",
                    cell: (job) => (
                      <div className="lines">
                        {job.requestedBy ?? TRIGGERS[job.trigger]}
                        <small className="muted">
                          <Ago at={job.createdAt} />
                        </small>
                      </div>
                    ),
                  },
                  { title: "State", width: "30%", cell: (job) => <JobStatus job={job} /> },
                  { title: "Result", width: "26%", cell: (job) => <Result job={job} /> },
                ]}
              />
              <Pager page={jobs} />
            </>
          ) : (
            <Empty title="No job has run yet" />
          )
        }
      </Loaded>
    </Section>
  );
}

function Result({ job }: { job: Listed }) {
  if (isUnderWay(job)) return <CancelButton job={job} />;
  const { startedAt, finishedAt, counts } = job;
  const seconds =
    startedAt && finishedAt && (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000;
  const scanned = job.kind === "SCAN" && job.state === "SUCCEEDED";
  return (
    <div className="lines">
      <span>
        {scanned && `${counts.changed} changed, ${counts.retired} retired `}
        {typeof seconds === "number" && <small className="muted">in {seconds.toFixed(1)} s</small>}
      </span>
      <WarningsLink job={job} />
    </div>
  );
}

export function CancelButton({ job: { id, kind, cancelRequested } }: { job: Job }) {
  if (!useMayChange("ADMIN") || kind === "RESOLVE") return null;
  return (
    <Action className="small" disabled={cancelRequested} run={() => change(CancelJob, { id })}>
      Cancel
    </Action>
  );
}

export function WarningsLink({ job }: { job: Job }) {
  if (!job.warningCount) return null;
  return <Link href={here({ job: job.id })}>{count(job.warningCount, "warning")}</Link>;
}

export function JobWarnings({ id }: { id: string }) {
  return (
    <Loaded query={useApi(JobQuery, { id })} what="the warnings">
      {({ job }) =>
        job?.warnings.length ? (
          <>
            {job.warningCount > job.warnings.length && (
              <CutShort>
                Of {job.warningCount}, the first {job.warnings.length} were kept.
              </CutShort>
            )}
            <DataTable
              label="Warnings"
              className="headless"
              rows={[...job.warnings.entries()]}
              keyOf={([index]) => String(index)}
              columns={[{ title: "Warning", cell: ([, text]) => text }]}
            />
          </>
        ) : (
          <Empty title={job ? "It gave no warnings" : "There is no such job"} />
        )
      }
    </Loaded>
  );
}
