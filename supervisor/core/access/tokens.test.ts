import { PassThrough } from 'node:stream';
import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { TOKEN_PATTERN, tokenName } from '../../../protocol/tokens.js';
import { thrownBy } from '../../../test/support/failures.js';
import { Store } from '../store/store.js';
import { Tokens } from './tokens.js';

const SERVER = 'Bearer the-server-token';
const HOUR_MS = 3_600_000;

let store: Store;
let tokens: Tokens;

const bearer = ({ token }: { token: string }) => `Bearer ${token}`;
const invite = (uses = 1) =>
  tokens.invites.create(uses, new Date(Date.now() + HOUR_MS).toISOString(), 'admin');
const listedNames = () => tokens.list(100).items.map(({ name }) => name);

beforeEach(() => {
  store = new Store(':memory:');
  tokens = new Tokens(store, 'the-server-token');
});
afterEach(() => {
  jest.restoreAllMocks();
  store.close();
});

describe('a token', () => {
  test("of the server is an admin's and a node's", () => {
    expect(tokens.actorOf(SERVER)).toMatchObject({ name: 'admin', access: 'admin' });
    expect(() => tokens.admitNode(SERVER)).not.toThrow();
  });

  test.each(['viewer', 'operator', 'admin'] as const)(
    'with %s access acts under its name, and is no node',
    (access) => {
      const kim = tokens.create('kim', access, 'admin');
      expect(kim.token).toMatch(TOKEN_PATTERN);
      expect(tokens.actorOf(bearer(kim))).toMatchObject({ name: 'kim', access });
      expect(() => tokens.admitNode(bearer(kim))).toThrow('may not connect as a node');
    },
  );

  test('with node access only connects', () => {
    const node = bearer(tokens.create('builder', 'node', 'admin'));
    expect(() => tokens.admitNode(node)).not.toThrow();
    expect(thrownBy(() => tokens.actorOf(node))).toMatchObject({ code: 'forbidden' });
  });

  test('is wrong with the right id and another secret', () => {
    const { id, token } = tokens.create('kim', 'admin', 'admin');
    for (const wrong of [`hal_${id}_${'0'.repeat(48)}`, `${token}0`, id])
      expect(() => tokens.actorOf(`Bearer ${wrong}`)).toThrow('The token is wrong.');
  });

  test('has a name of its own, which is free again once it is revoked', () => {
    const { id } = tokens.create('kim', 'viewer', 'admin');
    for (const name of ['KIM', id])
      expect(thrownBy(() => tokens.create(name, 'admin', 'admin'))).toMatchObject({ code: 'name_taken' });
    tokens.revoke('kim');
    expect(tokens.create('kim', 'admin', 'admin').id).not.toBe(id);
  });

  test.each(['admin', 'Admin', 'timeout', 'handover', 'аdmin', 'admin ', ''])(
    'may not be named "%s"',
    (name) => {
      expect(tokenName.safeParse(name).success).toBe(false);
    },
  );

  test('is listed in pages, without its secret or its hash', () => {
    const { token: _, ...first } = tokens.create('a', 'viewer', 'admin');
    tokens.create('b', 'viewer', 'admin');
    const { items, next } = tokens.list(1);
    expect(items).toEqual([first]);
    expect(tokens.list(1, next ?? '')).toMatchObject({ items: [{ name: 'b' }], next: null });
  });
});

describe('revoking', () => {
  test.each(['id', 'name', 'token'] as const)('by %s ends that token and its connections only', (field) => {
    const [kim, lee] = [tokens.create('kim', 'viewer', 'admin'), tokens.create('lee', 'viewer', 'admin')];
    const connections = [bearer(kim), bearer(kim), bearer(lee), SERVER].map((authorization) => {
      const connection = new PassThrough();
      tokens.closeOnRevoke(tokens.actorOf(authorization).tokenId, connection);
      return connection;
    });

    tokens.revoke(kim[field]);
    expect(connections.map(({ destroyed }) => destroyed)).toEqual([true, true, false, false]);
    expect(() => tokens.actorOf(bearer(kim))).toThrow('kim was revoked');
    expect(listedNames()).toEqual(['lee']);
  });

  test('an unknown token is refused', () => {
    expect(thrownBy(() => tokens.revoke('nobody'))).toMatchObject({ code: 'unknown_token' });
  });
});

describe('an invite', () => {
  const refusalOf = (authorization: string) => thrownBy(() => tokens.invites.trade(authorization, 'box'));

  test('gives each machine a node token of its own, until it is used up', () => {
    const shared = bearer(invite(2));
    const [first, second] = [tokens.invites.trade(shared, 'a box'), tokens.invites.trade(shared, 'a box')];

    expect([first.access, second.access]).toEqual(['node', 'node']);
    expect(refusalOf(shared)).toMatchObject({ code: 'invite_used' });
    expect(listedNames()).toEqual(['node-a-box', `node-a-box-${second.id}`]);
  });

  test('is listed until it expires or is revoked', () => {
    const [revoked, expired] = [invite(), invite()];
    tokens.revoke(revoked.id);
    expect(listedNames()).toEqual([expired.name]);
    expect(refusalOf(bearer(revoked))).toMatchObject({ code: 'invite_revoked' });

    jest.spyOn(Date, 'now').mockReturnValue(Date.now() + HOUR_MS);
    expect(refusalOf(bearer(expired))).toMatchObject({ code: 'invite_expired' });
    expect(listedNames()).toEqual([]);
  });

  test('is good for nothing else, and no other token stands in for one', () => {
    const open = bearer(invite());
    expect(() => tokens.actorOf(open)).toThrow('only for installing a node');
    expect(() => tokens.admitNode(open)).toThrow('may not connect as a node');
    for (const other of [SERVER, bearer(tokens.create('builder', 'node', 'admin'))])
      expect(refusalOf(other)).toMatchObject({ code: 'unknown_invite' });
  });
});
