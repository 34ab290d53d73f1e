import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readTextIfPresent } from '../../../platform/files.js';
import { oneLine } from '../../../protocol/text.js';
import { type Finding, finding } from '../finding.js';
import { suggestProgram } from '../installs/suggestions.js';
import { findBuildTool } from './android.js';
import type { Answer, Prober } from './prober.js';
import { isWithin, probeOf, versionIn } from './versions.js';

const WRAPPER_SETTINGS = 'gradle/wrapper/gradle-wrapper.properties';

async function askVersion(name: string, prober: Prober): Promise<(Answer & { path: string }) | undefined> {
  const { programs, args } = probeOf(name);
  const path =
    programs.map((program) => prober.find(program)).find(Boolean) ?? findBuildTool(name, prober.env);
  if (path === undefined) return undefined;
  // Gradle would leave a .gradle/ in the project.
  return { path, ...(await prober.ask(path, args, name === 'gradle' ? tmpdir() : undefined)) };
}

function lateness({ timeLimitMs }: Prober): string {
  return `no answer within ${timeLimitMs / 1000} s`;
}

/** Running ./gradlew would download it. */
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
  const about = { category: 'runtime', name, expected: range };
  const lack = { package: name, suggestion: suggestProgram(name, range, prober) };
  const lacking = (actual: string, gist?: string): Finding =>
    finding(about, 'fail', actual, { lack: { ...lack, gist } });

  const wrapped = name === 'gradle' ? wrappedGradle(directory) : undefined;
  // No install changes which Gradle the repository asks for.
  if (wrapped)
    return finding(
      about,
      isWithin(name, wrapped, range) ? 'pass' : 'fail',
      `${wrapped}, in ${WRAPPER_SETTINGS}`,
    );

  const answer = await askVersion(name, prober);
  if (!answer) return lacking('not found');
  if (answer.outcome === 'late') return finding(about, 'fail', lateness(prober), { doubt: lack });

  const version = answer.outcome === 'ok' ? versionIn(name, answer.output) : undefined;
  if (version === undefined)
    return lacking(`${answer.path} tells no version: ${oneLine(answer.output, 200)}`, answer.path);
  return isWithin(name, version, range) ? finding(about, 'pass', version) : lacking(version);
}

/** A tool only has to run: some, such as aidl, tell no version. */
export async function checkTool(name: string, prober: Prober): Promise<Finding> {
  const about = { category: 'tool', name, expected: 'installed' };
  const lack = { package: name, suggestion: suggestProgram(name, '*', prober) };
  const answer = await askVersion(name, prober);
  if (!answer) return finding(about, 'fail', 'not found', { lack });
  if (answer.outcome === 'broken')
    return finding(about, 'fail', `${answer.path} does not run: ${oneLine(answer.output, 200)}`, {
      lack: { ...lack, gist: answer.path },
    });
  if (answer.outcome === 'late') return finding(about, 'warn', lateness(prober), { doubt: lack });
  return finding(about, 'pass', (answer.outcome === 'ok' && versionIn(name, answer.output)) || answer.path);
}
