import { dirname } from 'node:path';
import { AgentConfig, type HarnessConfig, securedBy } from '../../protocol/config/agent.js';
import type { HalError } from '../../protocol/errors.js';
import { sentence } from '../../protocol/text.js';
import { expandPath } from '../paths.js';
import { ConfigDocument } from './document.js';
import { checkFilesReadable, checkCertificate } from './key-files.js';
import { badConfig, type KeyPath, type Problem, mergeProblems } from './problems.js';
import { resolveProjects } from './projects.js';
import { validate } from './validate.js';
import { expandVariables } from './variables.js';

/** Command-line flags. They override the file, and `${NAME}` is not expanded in them: the shell has done that. */
export interface AgentOverrides {
  supervisor_url?: string;
  auth_token?: string;
  name?: string;
  data_dir?: string;
  ca_file?: string;
  supervisor_pin?: string;
  /** Replaces the projects of the file, unless it is empty. */
  projects?: { name: string; directory: string }[];
}

const FLAGS: Record<string, string> = {
  supervisor_url: '--supervisor',
  auth_token: '--token',
  name: '--name',
  data_dir: '--data-dir',
  ca_file: '--ca-file',
  supervisor_pin: '--pin',
  projects: '--project',
} satisfies Record<keyof AgentOverrides, string>;

type IsFlag = (path: KeyPath) => boolean;

export async function loadAgentConfig(
  file: string | undefined,
  overrides: AgentOverrides = {},
  { lenient = false }: { lenient?: boolean } = {},
): Promise<AgentConfig> {
  const document = file === undefined ? undefined : ConfigDocument.read(file);
  const flags = Object.fromEntries(Object.entries(overrides).filter(([, value]) => isGiven(value)));
  const isFlag: IsFlag = ([key]) => key !== undefined && (!document || Object.hasOwn(flags, key));
  const folderOf = (key: string): string => (document && !isFlag([key]) ? dirname(document.file) : '.');

  const expansion = expandVariables({ ...document?.values, ...flags }, AgentConfig, isFlag);
  const { config, problems: invalid } = validate(AgentConfig, expansion.values);
  const { projects, problems: unusable } = await resolveProjects(
    expansion.values,
    folderOf('projects'),
    lenient,
  );

  const problems = [
    document?.problems ?? [],
    expansion.problems,
    invalid,
    unusable,
    checkFilesReadable([['ca_file']], expansion.values, folderOf('ca_file')),
    checkCertificate(['ca_file'], expansion.values, folderOf('ca_file')),
  ].reduce(mergeProblems);
  if (config === undefined || problems.length > 0) throw configError(problems, document, isFlag);

  const { name, data_dir, ca_file, opencode_bin, harnesses } = config;
  return {
    ...config,
    supervisor_url: securedBy(config.supervisor_pin, config.supervisor_url),
    name: name && name.normalize(),
    data_dir: data_dir && expandPath(data_dir, folderOf('data_dir')),
    ca_file: ca_file && expandPath(ca_file, folderOf('ca_file')),
    opencode_bin: opencode_bin && resolveCommand(opencode_bin, folderOf('opencode_bin')),
    harnesses: Object.fromEntries(
      Object.entries(harnesses).map(([key, harness]) => [
        key,
        resolveHarness(harness, folderOf('harnesses')),
      ]),
    ),
    projects,
  };
}

/** As in a shell, a bare name is looked up on PATH. */
function resolveCommand(command: string, folder: string): string {
  return command.includes('/') ? expandPath(command, folder) : command;
}

function resolveHarness({ acp, opencode, ...rest }: HarnessConfig, folder: string): HarnessConfig {
  return {
    ...rest,
    acp: acp?.map((word, index) => (index === 0 ? resolveCommand(word, folder) : word)),
    opencode: opencode && resolveCommand(opencode, folder),
  };
}

function isGiven(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : value !== undefined;
}

function configError(problems: Problem[], document: ConfigDocument | undefined, isFlag: IsFlag): HalError {
  const inFlags = problems.filter((problem) => isFlag(problem.path) && !document?.problems.includes(problem));
  const inFile = document?.describe(problems.filter((problem) => !inFlags.includes(problem))) ?? [];

  const hint = inFile.length > 0 ? undefined : 'See `hal-agent --help`.';
  return badConfig([...inFile, ...inFlags.map(describeFlag)], hint);
}

function describeFlag({ path: [key, , part], complaint }: Problem): string {
  const flag = FLAGS[String(key)] ?? String(key);
  return `${part === undefined ? flag : `${flag}: the ${String(part)}`} ${sentence(complaint)}`;
}
