import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readTextIfPresent } from '../../../platform/files.js';
import { oneLine } from '../../../protocol/text.js';
import { type Finding, finding } from '../finding.js';
import { suggestProgram } from '../installs/suggestions.js';
import { findBuildTool } from './android.js';
import type { Prober, ProbeResult } from './prober.js';
import { probeOf, satisfiesRange, versionIn } from './versions.js';

const WRAPPER_SETTINGS = 'gradle/wrapper/gradle-wrapper.properties';

async function probeVersion(
  name: string,
  prober: Prober,
): Promise<(ProbeResult & { path: string }) | undefined> {
  const { programs, args } = probeOf(name);
  const path =
    programs.map((program) => prober.find(program)).find(Boolean) ?? findBuildTool(name, prober.env);
  if (path === undefined) return undefined;
  // Gradle would leave a .gradle/ in the project.
  return { path, ...(await prober.run(path, args, name === 'gradle' ? tmpdir() : undefined)) };
}

function describeTimeout({ timeLimitMs }: Prober): string {
  return `no answer within ${timeLimitMs / 1000} s`;
}

/** Reads the wrapper's version from its settings, as running ./gradlew would download Gradle. */
function wrappedGradle(directory: string): string | undefined {
  const settings = readTextIfPresent(join(directory, WRAPPER_SETTINGS)) ?? '';
  return /^\s*distributionUrl\s*[=:].*gradle-(\d[^/]*?)-(?:bin|all)\.zip/m.exec(settings)?.[1];
}

export async function checkRuntime(
  name: string,
  range: string,
  directory: string,
  prober: Prober,
): Promise<Finding> {
  const subject = { category: 'runtime', name, expected: range };
  const missing = { package: name, suggestion: suggestProgram(name, range, prober) };
  const failed = (actual: string, stableActual?: string): Finding =>
    finding(subject, 'fail', actual, { missing: { ...missing, stableActual } });

  const wrapped = name === 'gradle' ? wrappedGradle(directory) : undefined;
  // No install changes which Gradle the repository asks for.
  if (wrapped)
    return finding(
      subject,
      satisfiesRange(name, wrapped, range) ? 'pass' : 'fail',
      `${wrapped}, in ${WRAPPER_SETTINGS}`,
    );

  const result = await probeVersion(name, prober);
  if (!result) return failed('not found');
  if (result.outcome === 'late')
    return finding(subject, 'fail', describeTimeout(prober), { possiblyMissing: missing });

  const version = result.outcome === 'ok' ? versionIn(name, result.output) : undefined;
  if (version === undefined)
    return failed(`${result.path} tells no version: ${oneLine(result.output, 200)}`, result.path);
  return satisfiesRange(name, version, range) ? finding(subject, 'pass', version) : failed(version);
}

/** A tool only has to run: some, such as aidl, print no version. */
export async function checkTool(name: string, prober: Prober): Promise<Finding> {
  const subject = { category: 'tool', name, expected: 'installed' };
  const missing = { package: name, suggestion: suggestProgram(name, '*', prober) };
  const result = await probeVersion(name, prober);
  if (!result) return finding(subject, 'fail', 'not found', { missing });
  if (result.outcome === 'broken')
    return finding(subject, 'fail', `${result.path} does not run: ${oneLine(result.output, 200)}`, {
      missing: { ...missing, stableActual: result.path },
    });
  if (result.outcome === 'late')
    return finding(subject, 'warn', describeTimeout(prober), { possiblyMissing: missing });
  return finding(subject, 'pass', (result.outcome === 'ok' && versionIn(name, result.output)) || result.path);
}
