import coerce from 'semver/functions/coerce.js';
import satisfies from 'semver/functions/satisfies.js';

interface VersionProbe {
  /** The first of these that is on PATH is run. */
  programs: string[];
  args: string[];
  /** Tried in order, on every line of both streams. */
  patterns: RegExp[];
}

const ANY_VERSION = [/(?<![\d.])(\d+(?:\.\d+)+)/, /\bv?(\d+)\b/];
const VERSION_FLAG = ['--version'];

const PYTHON = { programs: ['python3', 'python'], args: VERSION_FLAG, patterns: [/^Python (\S+)/m] };
const NODE = { programs: ['node'], args: VERSION_FLAG, patterns: [/^v(\d\S*)/m] };
const GO = { programs: ['go'], args: ['version'], patterns: [/^go version (?:devel )?go(\d\S*)/m] };
const RUST = { programs: ['rustc'], args: VERSION_FLAG, patterns: [/^rustc (\S+)/m] };

const KNOWN = new Map<string, VersionProbe>(
  Object.entries({
    // Java 8 accepts only `-version`.
    java: { programs: ['java'], args: ['-version'], patterns: [/^\w+ version "([^"]+)"/m] },
    gradle: { programs: ['gradle'], args: VERSION_FLAG, patterns: [/^Gradle (\d\S*)/m] },
    node: NODE,
    nodejs: NODE,
    python: PYTHON,
    python3: PYTHON,
    go: GO,
    golang: GO,
    rust: RUST,
    rustc: RUST,
  }),
);

export function probeOf(name: string): VersionProbe {
  return KNOWN.get(name) ?? { programs: [name], args: VERSION_FLAG, patterns: ANY_VERSION };
}

export function versionIn(name: string, output: string): string | undefined {
  return probeOf(name)
    .patterns.map((pattern) => pattern.exec(output)?.[1])
    .find(Boolean);
}

/** A pre-release counts as its release, and Java's 1.8 is 8 unless the range too says 1.x. */
export function satisfiesRange(name: string, version: string, range: string): boolean {
  const wantsNewName = name === 'java' && !/(?<![\d.])1\.\d/.test(range);
  const reading = wantsNewName ? version.replace(/^1\./, '').replace('_', '.') : version;
  // Leading zeros, as in 24.04, are no semver.
  const found = coerce(reading.replace(/\b0+(?=\d)/g, ''));
  return found !== null && satisfies(found, range);
}
