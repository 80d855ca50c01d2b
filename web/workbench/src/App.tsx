import { Link, Route, Switch, useLocation } from "wouter";

import { AdminPage } from "./admin/AdminPage";
import { useSession } from "./api/session";
import { AssetPage } from "./asset/AssetPage";
import { CaseListPage } from "./cases/CaseListPage";
import { CasePage } from "./cases/CasePage";
import { CoveragePage } from "./coverage/CoveragePage";
import { ExposurePage } from "./exposure/ExposurePage";
import { PlaceholdersPage } from "./exposure/PlaceholdersPage";
import { FindPage, FindResultPage } from "./find/FindPage";
import { HealthPage } from "./health/HealthPage";
import { IncidentPage } from "./health/IncidentPage";
import { HomePage } from "./home/HomePage";
import { SearchPage } from "./home/SearchPage";
import { MapperPage } from "./mapper/MapperPage";
import { CrashGuard } from "./shell/CrashGuard";
import { SignInPage } from "./shell/SignInPage";
import { TopBar } from "./shell/TopBar";
import { SourcesPage } from "./sources/SourcesPage";
import { Page } from "./ui/Page";
import { Empty, Loaded } from "./ui/states";
import { Toasts } from "./ui/toasts";

export function App() {
  const session = useSession();
  const [path] = useLocation();
  return (
    <Loaded query={session} what="Headwater">
      {({ user, company }) =>
        user && path !== "/sign-in" ? (
          <>
            <TopBar user={user} />
            <CrashGuard key={path}>
              <Routes />
            </CrashGuard>
            <Toasts />
          </>
        ) : (
          <SignInPage company={company} />
        )
      }
    </Loaded>
  );
}

function Routes() {
  return (
    <Switch>
      <Route path="/" component={HomePage} />
      <Route path="/search" component={SearchPage} />
      <Route path="/asset" component={AssetPage} />
      <Route path="/cases" component={CaseListPage} />
      <Route path="/cases/:id">{({ id }) => <CasePage id={id} />}</Route>
      <Route path="/exposure" component={ExposurePage} />
      <Route path="/coverage" component={CoveragePage} />
      <Route path="/find" component={FindPage} />
      <Route path="/find/:id">{({ id }) => <FindResultPage id={id} />}</Route>
      <Route path="/placeholders" component={PlaceholdersPage} />
      <Route path="/health" component={HealthPage} />
      <Route path="/incidents/:id">{({ id }) => <IncidentPage id={id} />}</Route>
      <Route path="/mapper" component={MapperPage} />
      <Route path="/sources" component={SourcesPage} />
      <Route path="/admin" component={AdminPage} />
      <Route>
        <Page title="No such page">
          <Empty title="Nothing lives at this address">
            <Link href="/">Go to the home page</Link>
          </Empty>
        </Page>
      </Route>
    </Switch>
  );
}
