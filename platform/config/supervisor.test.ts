import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { HalError } from '../../protocol/errors.js';
import { loadDataFolder, loadLocalSupervisorConfig, loadSupervisorConfig } from './supervisor.js';

const folder = mkdtempSync(join(tmpdir(), 'hal-config-'));
const file = join(folder, 'hub.json');
const SERVER = '"server": { "auth_token": "s3cret" }';

afterAll(() => rmSync(folder, { recursive: true }));

function load(content: string | Buffer) {
  writeFileSync(file, content);
  return loadSupervisorConfig(file);
}

function problemsOf(content: string | Buffer): string[] {
  try {
    load(content);
    return [];
  } catch (error) {
    if (!(error instanceof HalError) || error.code !== 'bad_config') throw error;
    return error.message.replaceAll(`${file}:`, '').split('\n');
  }
}

describe('a good file', () => {
  const clean = `{\n${SERVER},\n"projects": { "앱": { "goal": "고쳐 // it" } }\n}`;

  test.each([
    ['comments', `// hub\n${clean.replace('{', '{ /* a\nb */')} // end`],
    ['trailing commas', clean.replace(/\s*}/g, ',}')],
    ['a byte order mark and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
    ['UTF-16 LE', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['UTF-16 BE', Buffer.from(`\ufeff${clean}`, 'utf16le').swap16()],
    ['a decomposed key', clean.replace('앱', '앱'.normalize('NFD'))],
  ])('means the same with %s', (_, content) => {
    expect(load(content)).toEqual(load(clean));
  });

  test('reads the environment once, but not in shell commands', () => {
    Object.assign(process.env, { HUB_PORT: '9000', HUB_TOKEN: 'a${HUB_PORT}$&' });
    const config = load(`{
      "server": { "port": "\${HUB_PORT}", "auth_token": "\${HUB_TOKEN}" },
      "projects": { "app": { "goal": "$\${HOME} costs $5", "verify": "echo \${UNSET:-1} $\${X}" },
        "lib": { "gates": [{ "command": "test \${UNSET}" }] } } }`);

    expect(config.server).toMatchObject({ port: 9000, auth_token: 'a${HUB_PORT}$&' });
    expect(config.projects.app).toEqual({ goal: '${HOME} costs $5', verify: 'echo ${UNSET:-1} $${X}' });
  });

  test('has absolute paths', () => {
    writeFileSync(join(folder, 'ca.pem'), '');
    const temporal = '"temporal": { "address": "t:7233", "tls": { "ca": "ca.pem" } }';
    const config = load(`{ ${SERVER}, "data_dir": "~/hal/", ${temporal} }`);

    expect(config.data_dir).toBe(join(homedir(), 'hal'));
    expect(config.temporal.tls).toEqual({ ca: join(folder, 'ca.pem') });
  });

  test("has the absolute path of Google's key file", () => {
    writeFileSync(join(folder, 'key.json'), '{}');
    const google = '{ "service_account_file": "key.json", "billing_table": "example.com:app.bills.export" }';
    const { cost } = load(`{ ${SERVER}, "cost": { "providers": { "google": ${google} } } }`);

    expect(cost.providers.google?.service_account_file).toBe(join(folder, 'key.json'));
  });

  test('is optional under `halctl up`, as is its token', () => {
    writeFileSync(file, '{}');
    expect(loadLocalSupervisorConfig(file)).toEqual({
      ...loadLocalSupervisorConfig(undefined),
      manifest: join(folder, 'env-manifest.json'),
    });
    expect(loadLocalSupervisorConfig(undefined).manifest).toBeNull();
    expect(loadLocalSupervisorConfig(undefined).server.port).toBe(8420);
  });
});

describe('a bad file', () => {
  test('has all its problems listed, in order and once each', () => {
    const lines = [
      '{',
      '"server": { "auth_token": "${UNSET_TOKEN}",',
      '  "prot": 1, "port": "${UNSET_PORT}",',
      '  "port": 2 },',
      '"retention_days": 0,',
      '"channels": { "discord": { "bot_token": "${UNSET}",',
      '  "operators": [123456789012345678] } },',
      '"temporal": { "address": "t:7233", "port": 1.5, "tls": { "ca": "none.pem" } } }',
    ];
    expect(problemsOf(lines.join('\r\n'))).toEqual([
      '2: server.auth_token needs the environment variable UNSET_TOKEN, which is not set.',
      '3: server.port needs the environment variable UNSET_PORT, which is not set.',
      '3: server.prot is not a known key. Did you mean "port"?',
      '4: server.port is set twice, on lines 3 and 4. Keep one.',
      '5: retention_days must be more than 0.',
      '6: channels.discord.bot_token needs the environment variable UNSET, which is not set.',
      '6: channels.discord.guild_id is missing.',
      '7: channels.discord.operators[0] is too long for a JSON number and has lost digits, so quote it.',
      '8: temporal.port must be a whole number.',
      `8: temporal.tls.ca names ${folder}/none.pem, which is not a file that this user can read.`,
    ]);
  });

  test.each([
    ['"data_dir": 1', 'data_dir must be text in double quotes.'],
    ['"data_dir": "${A:-b}"', 'data_dir has a ${ that is not of the form ${NAME}'],
    ['"data_dir": "${toString}"', 'needs the environment variable toString'],
    ['"projects": []', 'projects must be a section in { }.'],
    ['"projects": { "a/b": {} }', 'projects["a/b"] is not a usable name: it must not be empty, or hold'],
    ['"projects": { "a": { "harness": "X" } }', 'projects.a.harness must be lower-case'],
    [
      '"projects": { "a": { "verfy": "${X}" } }',
      'projects.a.verfy is not a known key. Did you mean "verify"?',
    ],
    ['"projects": { "__proto__": { "goal": "x" } }', 'projects.__proto__ cannot be used as a key.'],
    ['"prompts": { "greeting": "" }', 'is not a known key. The keys here are init, resume, handover.'],
    ['"temporal": { "ui_url": "ui" }', 'must be an address that starts with http:// or https://.'],
    ['"temporal": { "port": 70000 }', 'temporal.port must be at most 65535.'],
    ['"auto_intervention": { "resume_on_idle": { "enabled": "yes" } }', 'must be true or false.'],
  ])('with %s', (entry, problem) => {
    expect(problemsOf(`{ ${SERVER}, ${entry} }`)).toEqual([expect.stringContaining(problem)]);
  });

  test.each([
    ['', '1: the file is empty.'],
    ['// nothing yet\n', '1: the file is empty.'],
    ['\n[]', '2: the settings must be inside one pair of { }.'],
    ['{\n"a": 1\n"b": 2 }', '3: a comma is missing'],
    ['{ "a": NaN\n}', '1: this is not JSON.'],
    ["{\n'a': 1 }", '2: this is not JSON.'],
    ['{ "data_dir": "C:\\hal" }', '1: this text has a lone backslash.'],
    ['{ "server": {\n}', '2: a closing } is missing.'],
    ['{}', '1: server.auth_token needs a secret. Make one with: node -p'],
    ['{ "server": { "auth_token": "..." } }', 'is empty or a placeholder. Make one with: node -p'],
    ['{ "server": { "auth_token": "" } }', 'is empty or a placeholder. Make one with: node -p'],
  ])('that reads %j', (content, problem) => {
    expect(problemsOf(content)).toEqual([expect.stringContaining(problem)]);
  });

  test('in another encoding is not misread', () => {
    const content = Buffer.from(`{ ${SERVER}, "data_dir": "café" }`, 'latin1');
    expect(problemsOf(content)).toEqual([expect.stringContaining('Save the file as UTF-8')]);
  });

  test.each([
    '{ "server": { "auth_token": "s3cret s3cret" } }',
    '{ "server": { "auth_token": s3cret } }',
    '{ "server": { "auth_tokn": "s3cret" } }',
    `{ ${SERVER}, "temporal": { "address": "t:1", "tls": { "cert": "s3cret==", "key": "--\\ns3cret" } } }`,
  ])('keeps its secrets: %s', (content) => {
    const message = problemsOf(content).join('\n');
    expect(message).not.toBe('');
    expect(message).not.toContain('s3cret');
  });

  test("has Google's key in place of its file, SQL in its table and no service", () => {
    const google = {
      service_account_file: '{"private_key": "s3cret"}',
      billing_table: 'a.b.c` --',
      services: [],
    };
    const problems = problemsOf(`{ ${SERVER}, "cost": ${JSON.stringify({ providers: { google } })} }`).join(
      '\n',
    );

    expect(problems).toContain('service_account_file must be the path of a file that this user can read.');
    expect(problems).toContain('billing_table must be a BigQuery table');
    expect(problems).toContain('services must name at least one service');
    expect(problems).not.toContain('s3cret');
  });

  test('that is missing or a directory is named', () => {
    expect(() => loadSupervisorConfig(folder)).toThrow(`${folder}: this is a directory, not a file.`);
    expect(() => loadSupervisorConfig(`${file}.old`)).toThrow(`${file}.old: there is no such file.`);
  });
});

test('a restore finds the data folder without the secrets, and still refuses an unknown key', () => {
  writeFileSync(file, '{ "server": { "auth_token": "${UNSET_TOKEN}" }, "data_dir": "data" }');
  expect(loadDataFolder(file)).toBe(join(folder, 'data'));

  writeFileSync(file, '{ "datadir": "data" }');
  expect(() => loadDataFolder(file)).toThrow('Did you mean "data_dir"?');
  writeFileSync(file, '{ "data_dir": "${UNSET_FOLDER}" }');
  expect(() => loadDataFolder(file)).toThrow('needs the environment variable UNSET_FOLDER');
});
