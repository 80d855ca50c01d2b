import { useMayChange } from "../api/session";
import { setParams, useParams } from "../lib/address";
import { Dialog } from "../ui/Dialog";
import { Page } from "../ui/Page";
import { Forbidden } from "../ui/states";
import { Tabs, useTab } from "../ui/Tabs";
import { JobList, JobWarnings } from "./JobList";
import { SourceForm } from "./SourceForm";
import { SourceList } from "./SourceList";

const TABS = { sources: "Sources", jobs: "Background Jobs" };

export function SourcesPage() {
  const params = useParams();
  const isAdmin = useMayChange("ADMIN");
  const job = params.get("job");
  const closeForm = () => setParams({ add: null }, { replace: true });
  return (
    <Page
      title="Sources and Background Jobs"
      actions={
        <>
          <Tabs label="Sources or jobs" tabs={TABS} resets={{ after: null, source: null }} />
          {isAdmin && (
            <button className="primary" onClick={() => setParams({ add: "yes" })}>
              Add a source
            </button>
          )}
        </>
      }
    >
      {useTab(TABS) === "sources" ? <SourceList /> : <JobList />}
      {params.has("add") && (
        <Dialog title="Add a source" onClose={closeForm}>
          {isAdmin ? (
            <SourceForm close={closeForm} />
          ) : (
            <Forbidden role="ADMIN" to="add a source" />
          )}
        </Dialog>
      )}
      {job && (
        <Dialog title="Warnings" onClose={() => setParams({ job: null })}>
          <JobWarnings id={job} />
        </Dialog>
      )}
    </Page>
  );
}
