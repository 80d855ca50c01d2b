import { SunMoon } from "lucide-react";
import { Link, useLocation } from "wouter";

import { signOut, type User, useIsSnapshot } from "../api/session";
import { SearchBox } from "../home/SearchBox";
import { Badge } from "../ui/badges";
import { Action } from "../ui/forms";
import { Menu } from "../ui/Menu";
import logo from "./logo.svg";
import { switchTheme } from "./theme";

const PAGES = {
  "/exposure": "Exposure",
  "/coverage": "Coverage",
  "/find": "Find",
  "/cases": "Cases",
  "/health": "Health",
  "/placeholders": "Placeholders",
  "/mapper": "Mapper",
  "/sources": "Sources",
};

export function TopBar({ user }: { user: User }) {
  const [path] = useLocation();
  const isSnapshot = useIsSnapshot();
  return (
    <header className="top-bar">
      <Link href="/" className="brand">
        <img src={logo} alt="" /> Headwater
      </Link>
      {isSnapshot && (
        <Badge tone="accent" title="This is a snapshot of a backup. Every change is refused.">
          Read-only
        </Badge>
      )}
      <nav aria-label="Main">
        {Object.entries(PAGES).map(([href, title]) => (
          <Link key={href} href={href} aria-current={path.startsWith(href) ? "page" : undefined}>
            {title}
          </Link>
        ))}
      </nav>
      <div className="top-search">{path !== "/" && <SearchBox placeholder="Search" />}</div>
      <button className="icon" aria-label="Switch between light and dark" onClick={switchTheme}>
        <SunMoon />
      </button>
      <Menu title={<span className="user">{user.name}</span>}>
        <p className="muted">Signed in as {user.role.toLowerCase()}</p>
        <Link href="/admin?tab=tokens">Tokens</Link>
        <Link href="/admin?tab=aliases">Aliases</Link>
        <Link href="/admin?tab=audit">Audit log</Link>
        <a href="/graphql">GraphQL explorer</a>
        <Action run={signOut}>Sign out</Action>
      </Menu>
    </header>
  );
}
