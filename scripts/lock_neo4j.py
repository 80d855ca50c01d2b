"""Write headwater/stack/neo4j.lock for a version of Neo4j. Needs Maven.

Usage: python scripts/lock_neo4j.py 5.26.30
"""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

LOCK_FILE = Path(__file__).parent.parent / "headwater/stack/neo4j.lock"
POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>headwater</groupId><artifactId>lock</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{version}</version>
  </dependency></dependencies>
</project>"""


def resolve(version: str, folder: Path) -> list[str]:
    """One line for each jar: its Maven coordinates, and its SHA-256 sum."""
    (folder / "pom.xml").write_text(POM.format(version=version))
    options = ["-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename", "-DoutputFile=jars"]
    subprocess.run(
        ["mvn", "--batch-mode", "--quiet", "--strict-checksums", "dependency:list", *options],
        cwd=folder,
        check=True,
    )
    lines = []
    for line in (folder / "jars").read_text().splitlines():
        if ":jar:" in line:
            group, artifact, _, *classifier, release, _, path = line.strip().split(":")
            jar = Path(path[: path.rindex(".jar") + len(".jar")])
            coordinates = ":".join([group, artifact, release, *classifier])
            lines.append(f"{coordinates} {hashlib.sha256(jar.read_bytes()).hexdigest()}")
    return sorted(lines)


def main(version: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        lines = resolve(version, Path(folder))
    header = f"# Written by: python scripts/lock_neo4j.py {version}"
    LOCK_FILE.write_text("\n".join([header, *lines, ""]))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
