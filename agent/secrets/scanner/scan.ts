import { coversPath } from '../../../protocol/input/wildcards.js';
import type { AllowedSecrets, Scan, SecretFinding } from '../../../protocol/records/secrets.js';
import { type Addition, History } from './history.js';
import { type SecretMatch, secretsIn } from './rules.js';

const MAX_FINDINGS = 100;

export interface SecretScanOptions {
  directory: string;
  commit: string;
  /** `commit` is a snapshot, whose own changes are uncommitted. */
  isSnapshot: boolean;
  /** Commits whose history is left out. */
  known: string[];
  /** An earlier snapshot. What was uncommitted then and still is, is not counted. */
  foundAt?: string;
  allowed: AllowedSecrets;
}

/** The secrets that some commits add. Each is given once, where it first appears. */
export async function scan(options: SecretScanOptions): Promise<Scan> {
  const { commit, isSnapshot, known, foundAt, allowed } = options;
  const history = new History(options.directory);
  const isUncommitted = (addition: Addition): boolean => isSnapshot && addition.commit === commit;
  const isAllowed = (path: string): boolean => allowed.paths.some((pattern) => coversPath(pattern, path));

  async function newIn(addition: Addition, text: string): Promise<SecretMatch[]> {
    const { path, renamedFrom } = addition;
    const earlier = renamedFrom !== undefined && isAllowed(renamedFrom) ? [] : addition.earlier;
    const matches = await secretsIn(text, path);
    if (matches.length === 0) return [];

    const asFound = foundAt && isUncommitted(addition) && !path.includes('\n') ? [`${foundAt}:${path}`] : [];
    const old = new Set(allowed.fingerprints);
    for (const before of history.texts([...earlier, ...asFound]))
      for (const { fingerprint } of await secretsIn(before ?? '', path)) old.add(fingerprint);
    return matches.filter(({ fingerprint }) => !old.has(fingerprint));
  }

  const additions = history.additions(commit, known).filter(({ path }) => !isAllowed(path));
  const texts = history.texts(additions.map(({ object }) => object));
  const findings = new Map<string, SecretFinding>();
  let unread = 0;

  for (const addition of additions) {
    const text = texts.next().value;
    if (typeof text !== 'string') unread++;
    const place = { path: addition.path, commit: isUncommitted(addition) ? null : addition.commit };
    for (const match of text ? await newIn(addition, text) : [])
      if (!findings.has(match.fingerprint)) findings.set(match.fingerprint, { ...match, ...place });
    if (findings.size >= MAX_FINDINGS) break;
  }
  return { findings: [...findings.values()].slice(0, MAX_FINDINGS), unread };
}
