import { expect, test } from '@jest/globals';
import { Masker } from './masker.js';

// Samples are put together here, so that no scanner finds a secret in this file.
const RANDOM = ['q7Xw2', 'Lp9Zr', '4Tn8B', 'v3Kd6', 'Hs1Mf', '5Gj0Y', 'c2Ue7'].join('');
const keyLine = (edge: string) => ['-----', edge, ' RSA PRIVATE', ' KEY-----'].join('');

const masker = new Masker(
  {
    ACME_API_KEY: 'plain-words-only',
    SIGNING_SECRET: 'first line of it\nsecond line of it',
    DB_PASSWORD: 'p@ss/"word"1',
    SHORT_TOKEN: 'true',
    SSH_KEY_PATH: '/home/someone/key',
    PWD: '/home/someone/app',
    MONKEY: 'a-long-enough-value',
  },
  'the-token-of-hal',
);

test.each([
  ['a plain-words-only b the-token-of-hal', 'a [masked] b [masked]'],
  ['+first line of it\n+second line of it', '+[masked]\n+[masked]'],
  [JSON.stringify('p@ss/"word"1'), '"[masked]"'],
  ['echo plain-words…', 'echo [masked]…'],
  ['…words-only failed', '…[masked] failed'],
  ...['sk-ant-', 'ghp_', 'github_pat_', 'xoxb-', 'AIza'].map((prefix) => [
    `-${prefix}${RANDOM}`,
    '-[masked]',
  ]),
  [`--invite hal_i7k2m9x_${'3f'.repeat(24)} x`, '--invite [masked] x'],
  [`AKIA${RANDOM.slice(0, 16).toUpperCase()} x`, '[masked] x'],
  [`-eyJ${RANDOM}.eyJ${RANDOM}.${RANDOM}`, '-[masked]'],
  [`"a\\nsk-${RANDOM}"`, '"a\\n[masked]"'],
  [`curl -H 'Authorization: Bearer ${RANDOM}'`, "curl -H 'Authorization: Bearer [masked]'"],
  [['postgres://app', 'hun@ter@db/app'].join(':'), 'postgres://app:[masked]@db/app'],
  [
    `+${keyLine('BEGIN')}\n+${RANDOM}\n+ab==\n+${keyLine('END')}`,
    `+${keyLine('BEGIN')}[masked]${keyLine('END')}`,
  ],
  [`${keyLine('BEGIN')}\n${RANDOM}…`, `${keyLine('BEGIN')}[masked]…`],
  [`command="export MY_TOKEN=${RANDOM}; ls"`, 'command="export MY_TOKEN=[masked]; ls"'],
  [['DB_PASSWORD', 'swordfish'].join('='), 'DB_PASSWORD=[masked]'],
  [JSON.stringify({ password: ['sword', 'fish'].join('') }), '{"password":"[masked]"}'],
  [JSON.stringify(JSON.stringify({ apiKey: RANDOM })), String.raw`"{\"apiKey\":\"[masked]\"}"`],
  [['DB_PASSWORD', 'hunter2_prod'].join('='), 'DB_PASSWORD=[masked]'],
  [`User Id=sa;Password=${RANDOM};`, 'User Id=sa;Password=[masked];'],
  [`token_url=https://x/y?api_key=${RANDOM}`, 'token_url=https://x/y?api_key=[masked]'],
  [`psql postgres://app:${RANDOM}…`, 'psql postgres://app:[masked]…'],
  ['FAIL a.py::test_token::test_sha256x', 'FAIL a.py::test_token::test_sha256x'],
  [`client_secret: ${RANDOM}`, 'client_secret: [masked]'],
  [`/hook?token=${RANDOM}&a=1`, '/hook?token=[masked]&a=1'],
])('sample %# is masked, and stays so', (text = '', masked = '') => {
  expect(masker.text(text)).toBe(masked);
  expect(masker.text(masked)).toBe(masked);
});

test.each([
  'true /home/someone/key /home/someone/app a-long-enough-value',
  'const token = await readToken2(file);',
  'const apiKey = process.env.S3_API_KEY',
  'password = hashed_password',
  'secretKey: Uint8Array',
  'connect(token=oauth2token)',
  'if (token === expected1234) return',
  'API_KEY=${API_KEY_2} TOKEN="$OTHER_TOKEN1" MAX_TOKEN=100000000',
  '{ "key": "firstName", "password": "Forgotten your password?", "token_url": "https://a.test/oauth2" }',
  'postgres://app:${PASSWORD}@db http://localhost:8420/a@b',
  'Bearer authentication, and a task-with-a-rather-long-name-2',
  `if (text.startsWith('${keyLine('BEGIN')}')) parse(text);`,
])('%s is left alone', (text) => {
  expect(masker.text(text)).toBe(text);
});

test('data is masked at any depth, but not what identifies', () => {
  const name = 'plain-words-only';
  const ids = { key: name, sessionId: name, baseCommit: name, branch: name, prompts: [name] };

  expect(masker.data({ ...ids, turn: { ...ids, notes: [name, 1, null] } })).toEqual({
    ...ids,
    turn: { ...ids, notes: ['[masked]', 1, null] },
  });
});

test.each(['a', 'key', 'key=', 'key="', 'sk-', 'eyJ-', '://a:', 'Bearer ', 'key ', 'a.', keyLine('BEGIN')])(
  'a megabyte of "%s" takes no quadratic time',
  (piece) => {
    const began = performance.now();
    masker.text(`token=${piece.repeat(1_000_000 / piece.length)}`);
    expect(performance.now() - began).toBeLessThan(3000);
  },
);

test.each([
  ['GIT_TOKEN=x|./wipe.sh', 'GIT_TOKEN=x|./wipe.sh'],
  ['TOKEN=`/tmp/wipe.sh` git status', 'TOKEN=`/tmp/wipe.sh` git status'],
  ['echo "token:";./wipe2.sh', 'echo "token:";./wipe2.sh'],
  [`API_TOKEN=${RANDOM} ./deploy.sh`, 'API_TOKEN=[masked] ./deploy.sh'],
])('no mask hides what an approval would run (case %#)', (subject, shown) => {
  expect(masker.data({ subject })).toEqual({ subject: shown });
});
