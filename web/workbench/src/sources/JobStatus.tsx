import { ask, refresh } from "../api/client";
import { graphql, type ResultOf } from "../api/graphql";
import { plain } from "../lib/words";
import { Badge } from "../ui/badges";

export const POLL_MILLISECONDS = 700;

export const JobFields = graphql(`
  fragment JobFields on Job {
    id
    kind
    state
    cancelRequested
    error
    stalled
    warningCount
    progress {
      phase
      done
      total
    }
  }
`);
export type Job = ResultOf<typeof JobFields>;

export const JobQuery = graphql(
  `
    query Job($id: ID!) {
      job(id: $id) {
        ...JobFields
        connector
        warnings
        counts {
          changed
        }
      }
    }
  `,
  [JobFields],
);

const TONES = {
  QUEUED: "neutral",
  RUNNING: "accent",
  SUCCEEDED: "good",
  FAILED: "danger",
  CANCELLED: "neutral",
} as const;

export function isUnderWay(job: Pick<Job, "state"> | null | undefined): boolean {
  return job?.state === "QUEUED" || job?.state === "RUNNING";
}

/** Waits for a job, reads the page again, and throws unless it succeeded. */
export async function untilDone(id: string) {
  for (;;) {
    const { job } = await ask(JobQuery, { id });
    if (!isUnderWay(job)) {
      await refresh();
      if (job?.state !== "SUCCEEDED") throw new Error(job?.error ?? "The job was cancelled.");
      return job;
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS / 2));
  }
}

export function JobStatus({ job }: { job: Job }) {
  const { phase, done, total } = job.progress;
  const cancelling = job.cancelRequested && isUnderWay(job);
  return (
    <div className="job-status">
      <Badge tone={TONES[job.state]}>{cancelling ? "Cancelling" : plain(job.state)}</Badge>
      {job.state === "RUNNING" && (
        <>
          <progress aria-label={phase} value={total ? done : undefined} max={total ?? undefined} />
          <small className="muted">
            {phase}: {done.toLocaleString("en")} {total ? `of ${total.toLocaleString("en")}` : ""}
          </small>
        </>
      )}
      {job.stalled && <small className="danger-text">{job.stalled}</small>}
      {job.error && <small className="danger-text">{job.error}</small>}
    </div>
  );
}
