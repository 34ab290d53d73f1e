// The real harnesses, each kept offline and on the scripted model.

import type { Step } from '../../demo/model/index.js';
import { packageFile } from '../../platform/paths.js';
import type { Machine } from '../support/machine.js';

export const OPENCODE_1 = packageFile('node_modules/.bin/opencode');
export const OPENCODE_2 = packageFile('test/harnesses/programs/node_modules/.bin/opencode');
const CLAUDE = packageFile('test/harnesses/programs/node_modules/.bin/claude-agent-acp');

/** The harness's own settings make it ask before this command. */
export const ASKED = 'touch asked*';

type Args = Record<string, unknown>;

export interface Subject {
  name: string;
  /** Its column in docs/harnesses.md. */
  title: string;
  /** In the command line of its processes. */
  program: RegExp;
  /** Another than its usual one: as Hal names it, and as its provider is told. */
  otherModel: [string, RegExp];
  /** A step with this many input tokens makes it compact. */
  fullContext: { model: string; input: number };
  /** What it takes one call of the scripted model to cost. */
  callUsd: number;
  hasQuestions: boolean;
  shell(this: void, command: string): Step;
  write(this: void, path: string): Step;
  tool(this: void, name: string, args: Args): Step;
}

const FIRST = {
  callUsd: 0.0045,
  otherModel: ['scripted/tiny', /^tiny$/],
  fullContext: { model: 'scripted/tiny', input: 19_000 },
  shell: (command) => ({ tool: 'bash', args: { command, description: 'A command' } }),
  write: (filePath) => ({ tool: 'write', args: { filePath, content: 'Written.' } }),
  tool: (tool, args) => ({ tool, args }),
} satisfies Partial<Subject>;

export const SUBJECTS = {
  first: {
    ...FIRST,
    name: 'opencode',
    title: 'opencode 1',
    program: /^(?!.*programs).*opencode\S* serve /,
    hasQuestions: true,
  },
  second: {
    ...FIRST,
    name: 'second',
    title: 'opencode 2',
    program: /programs.*opencode serve /,
    hasQuestions: true,
    shell: (command) => ({ tool: 'shell', args: { command } }),
    write: (path) => ({ tool: 'write', args: { path, content: 'Written.' } }),
  },
  plain: {
    ...FIRST,
    name: 'plain',
    title: 'Any other ACP agent',
    program: /opencode acp/,
    hasQuestions: false,
  },
  claude: {
    name: 'claude',
    title: 'Claude over ACP',
    callUsd: 0.006,
    program: /claude-agent-acp/,
    otherModel: ['anthropic/haiku', /haiku/],
    fullContext: { model: 'anthropic/default', input: 990_000 },
    hasQuestions: true,
    shell: (command) => ({ tool: 'Bash', args: { command } }),
    write: (file_path) => ({ tool: 'Write', args: { file_path, content: 'Written.' } }),
    tool: (name, args) => ({
      tool: name === 'question' ? 'AskUserQuestion' : name.replace('hal_', 'mcp__hal__'),
      args,
    }),
  },
} satisfies Record<string, Subject>;

export function firstEnv(machine: Machine, home: string, config: object = {}) {
  const env = machine.home(home);
  const settings = {
    ...JSON.parse(env.OPENCODE_CONFIG_CONTENT ?? ''),
    permission: { bash: { [ASKED]: 'ask' } },
    ...config,
  };
  return { ...env, OPENCODE_CONFIG_CONTENT: JSON.stringify(settings) };
}

export function secondEnv(machine: Machine, home: string, plugins: unknown[] = []) {
  const env = machine.home(home);
  const config = {
    model: 'scripted/big',
    update: 'disable',
    share: 'disabled',
    // The providers' plugins would look for model servers on this machine.
    plugins: [
      '-opencode.provider.*',
      '-opencode.websearch.*',
      '-opencode.tool.websearch',
      '-opencode.tool.webfetch',
      ...plugins,
    ],
    policies: [
      { action: 'provider.use', resource: '*', effect: 'deny' },
      { action: 'provider.use', resource: 'scripted', effect: 'allow' },
    ],
    permissions: [{ action: 'shell', resource: ASKED, effect: 'ask' }],
    providers: {
      scripted: {
        package: '@opencode/ai/providers/openai-compatible',
        settings: { baseURL: env.SCRIPTED_MODEL_URL, apiKey: 'unused' },
        models: {
          big: { limit: { context: 200_000, output: 8000 }, cost: { input: 3, output: 15 } },
          tiny: { limit: { context: 20_000, output: 2000 }, cost: { input: 1, output: 5 } },
        },
      },
    },
  };
  return { ...env, OPENCODE_DISABLE_FREE_MODELS: '1', OPENCODE_CONFIG_CONTENT: JSON.stringify(config) };
}

function claudeEnv(machine: Machine) {
  const settings = { permissions: { allow: ['Bash', 'Write', 'mcp__hal__job'], ask: [`Bash(${ASKED})`] } };
  machine.writeJson('claude-home/.claude/settings.json', settings);
  return {
    HOME: machine.path('claude-home'),
    ANTHROPIC_BASE_URL: machine.anthropic.url,
    ANTHROPIC_API_KEY: 'unused',
    ENABLE_TOOL_SEARCH: 'false',
    CLAUDE_CODE_MAX_RETRIES: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    DISABLE_TELEMETRY: '1',
    DISABLE_ERROR_REPORTING: '1',
    DISABLE_AUTOUPDATER: '1',
  };
}

/** Claude signed in to a plan, which alone tells when a usage limit ends. The proxy is the fake, which refuses any other host. */
export function claudePlanOn(machine: Machine) {
  const { ANTHROPIC_API_KEY: token, ...env } = claudeEnv(machine);
  const signedIn = {
    ...env,
    CLAUDE_CODE_OAUTH_TOKEN: token,
    HTTPS_PROXY: machine.anthropic.url,
    NO_PROXY: '127.0.0.1',
  };
  return { acp: [CLAUDE], mode: 'default', env: signedIn };
}

/** The `harnesses` of an agent's config. */
export function harnessesOn(machine: Machine) {
  return {
    second: { opencode: OPENCODE_2, env: secondEnv(machine, 'second-home') },
    plain: { acp: [OPENCODE_1, 'acp'], env: firstEnv(machine, 'plain-home') },
    // In its own mode, further model calls would decide what it may do.
    claude: { acp: [CLAUDE], mode: 'default', env: claudeEnv(machine) },
  };
}
