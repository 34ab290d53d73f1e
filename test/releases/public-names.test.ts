import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';
import { breaksBetween, deliberateBreaksOf, retiredRequestsOf } from './breaks.js';
import { publicNames } from './public-names.js';
import { Release } from './release.js';

const current = publicNames();

test.each(Release.all())(
  'all that $name offered is still there, but for the deliberate breaks',
  (release) => {
    const released = Object.fromEntries(Object.keys(current).map((file) => [file, release.json(file)]));
    expect(breaksBetween(released, current)).toEqual(deliberateBreaksOf(release.name));
  },
);

test.each(Release.all())('CHANGELOG.md names each retired request of $name', ({ name }) => {
  const changelog = readFileSync(packageFile('CHANGELOG.md'), 'utf8');
  expect(retiredRequestsOf(name).filter((request) => !changelog.includes(request))).toEqual([]);
});

function breaksAfter(change: (parts) => unknown) {
  const changed = structuredClone(current);
  const { paths } = changed['openapi.json'];
  const { requestBody, responses } = paths['/api/v1/runs'].post;
  change({
    ...changed['commands.json'],
    ...changed['schemas.json'],
    paths,
    body: requestBody.content['application/json'].schema,
    run: responses[202].content['application/json'].schema,
  });
  return breaksBetween(current, changed);
}

test.each([
  ['GET /api/v1/nodes is gone', ({ paths }) => delete paths['/api/v1/nodes']],
  ['POST /api/v1/runs: .body.goal is gone', ({ body }) => delete body.properties.goal],
  ['POST /api/v1/runs: .body.goal is now required', ({ body }) => body.required.push('goal')],
  [
    'POST /api/v1/runs: .body.goal has tighter bounds',
    ({ body }) => (body.properties.goal = { type: 'string', maxLength: 5 }),
  ],
  ['POST /api/v1/runs 202: .commit is gone', ({ run }) => delete run.properties.commit],
  ['POST /api/v1/runs 202: .id may now be absent', ({ run }) => (run.required = [])],
  ['POST /api/v1/runs 202: .id may now be number', ({ run }) => (run.properties.id.type = 'number')],
  ['POST /api/v1/runs 202: .state is never string "queued"', ({ run }) => run.properties.state.enum.shift()],
  ['halctl kill is gone', ({ halctl }) => delete halctl.kill],
  ['halctl start: .--wait is gone', ({ halctl }) => delete halctl.start.flags.wait],
  [
    'halctl cost: .--by does not take string "model"',
    ({ halctl }) => (halctl.cost.flags.by.options = ['day']),
  ],
  ['hal-agent --config is gone', ({ daemons }) => daemons['hal-agent'].shift()],
  [
    'agent.config.json: .max_runs is gone',
    ({ files }) => delete files['agent.config.json'].properties.max_runs,
  ],
  [
    "the node's frame hello: .build is now required",
    ({ wire }) => wire["the node's frame hello"].required.push('build'),
  ],
  ['the event run.done is gone', ({ events }) => delete events['the event run.done']],
  ['halctl inject: .argument 1 (target) is gone', ({ halctl }) => halctl.inject.args.reverse()],
  [
    'GET /api/v1/runs: .query project is gone',
    ({ paths }) => paths['/api/v1/runs'].get.parameters.forEach((parameter) => (parameter.in = 'header')),
  ],
  [
    'GET /api/v1/nodes for viewer is gone',
    ({ paths }) => (paths['/api/v1/nodes'].get.description = 'Needs admin access.'),
  ],
  ['the reason no_progress is gone', ({ names }) => (names.reason = [])],
  ['the metric hal_runs is gone', ({ names }) => (names.metric = [])],
  [
    'the default `8420` of `server.port` in supervisor.config.json is gone',
    ({ names }) => (names.default = []),
  ],
  [
    'the result of agent.upgrade: .state may now be string "paused", which the release refuses',
    ({ wire }) => wire['the result of agent.upgrade'].properties.state.enum.push('paused'),
  ],
])('the comparison finds that %s', (sentence, change) => {
  expect(breaksAfter(change)).toContain(sentence);
});

test('what is only added breaks nothing', () => {
  const breaks = breaksAfter(({ body, run, halctl, wire }) => {
    body.properties.tags = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] };
    run.properties.tags = { type: 'array' };
    run.required.push('tags');
    run.properties.state.enum.push('archived');
    wire['the event job.finished'].properties.outcome.enum.push('evicted');
    halctl.start.flags.tag = { type: 'option' };
  });
  expect(breaks).toEqual([]);
});

test('nothing on the wire refuses a field that a later version adds', () => {
  const strict = Object.entries(current['schemas.json'].wire).filter(([, schema]) =>
    JSON.stringify(schema).includes('"additionalProperties":false'),
  );
  expect(strict.map(([name]) => name)).toEqual([]);
});
