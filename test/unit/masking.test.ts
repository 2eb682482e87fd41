import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isEnvFile, parseEnvFile } from '../../server/masking/env-file';
import { Mask, MaskStream } from '../../server/masking/mask';
import { spellingsOf } from '../../server/masking/secret-values';
import { globsOf, globTest } from '../../server/sandbox/globs';

test('however the bytes are cut, every byte of a secret is masked and all others come through', async () => {
  const word = (minLength: number) =>
    fc.string({ unit: fc.constantFrom('a', 'b', 'é', '.'), minLength, maxLength: 20 });
  const pieces = fc.array(fc.oneof(word(0), fc.nat(3), fc.constant(Buffer.from([0xff, 0x0a]))));
  await fc.assert(
    fc.property(
      fc.array(word(3), { minLength: 1, maxLength: 4 }),
      pieces,
      fc.array(fc.nat(12)),
      (secrets, parts, sizes) => {
        const bytes = Buffer.concat(
          parts.map((part) => Buffer.from(typeof part === 'number' ? secrets[part % secrets.length] : part)),
        );
        const mask = new Mask(secrets.map((text) => ({ text, shown: '#' })));
        const stream = new MaskStream(() => mask);
        let [streamed, offset] = ['', 0];
        for (const size of [...sizes, bytes.length]) {
          streamed += stream.pushBytes(bytes.subarray(offset, offset + size)).toString('latin1');
          offset += size;
        }
        streamed += stream.end();
        expect(streamed).toBe(mask.text(bytes.toString('latin1')));

        const isSecret = (index: number) =>
          secrets.some((secret) => {
            const start = bytes.lastIndexOf(secret, index);
            return start >= 0 && index < start + Buffer.byteLength(secret);
          });
        expect(streamed.replaceAll('#', '')).toBe(
          Buffer.from(bytes.filter((_, at) => !isSecret(at))).toString('latin1'),
        );
      },
    ),
  );
});

test('a stream holds back only what could be the beginning of a secret', () => {
  const mask = new Mask([{ text: 'sk-dummy-1234', shown: '#' }]);
  const stream = new MaskStream(() => mask);
  expect(['Name: ', 'a sk-du', 'ck sk-dummy', '-1234'].map((piece) => stream.push(piece))).toEqual([
    'Name: ',
    'a ',
    'sk-duck ',
    '#',
  ]);
});

test.each([
  ['export API_KEY = "dummy-0123" # the live one\r\n', ['dummy-0123']],
  ["apiToken='dummy 0123'", ['dummy 0123', 'dummy%200123']],
  ['# OLD_TOKEN=dummy-0123', ['dummy-0123']],
  ['SECRET_KEY_BASE: dummy-0123', ['dummy-0123']],
  ['A_KEY=dummy-0123\nA_KEY=dummy-4567', ['dummy-0123', 'dummy-4567']],
  ['DB_PASS=hunter2\nSORT_KEY="created_at"', ['DB_PASS=hunter2', 'SORT_KEY="created_at']],
  ['DB=postgres://app:dummy%400123@db/shop', ['dummy%400123', 'dummy%25400123', 'dummy@0123', 'dummy%400123']],
  ['CACHE=redis://:abc1@localhost', ['//:abc1@']],
  ['HOOK=https://example.com/x?token=dummy-0123&a=b', ['dummy-0123']],
  ['KEY="-----BEGIN KEY-----\nAAAA0123456789dummy\n-----END KEY-----"\nPORT=1', ['AAAA0123456789dummy']],
  ['A_KEY=true\nB_KEY=3000\nC_PASSWORD=postgres\nD_TOKEN=test\nE_KEY=\nDB=postgres://postgres:postgres@db/x', []],
  ['A_KEY=your-key-here\nB_KEY=<fill in>\nC_KEY=$OTHER\nKEY_FILE=certs/a1.key\nTOKEN_URL=https://example.com/t', []],
  ['KEYCLOAK_REALM=customers-2\nMAX_TOKENS=4096\nHOST=db1.example.com', []],
])('%j is told by %j', (text, expected) => {
  const spellings = parseEnvFile(text).flatMap((setting) => spellingsOf(setting));
  expect(spellings.map(({ before, value, after }) => before + value + after)).toEqual(expected);
});

test('examples and code are no .env files', () => {
  const real = ['.env', '.env.local', '.env.production.local', 'prod.env', '.envrc'];
  const others = ['.env.example', '.env.local.sample', 'example.env', '.env.d.ts', '.environment', 'env'];
  expect([...real, ...others].filter(isEnvFile)).toEqual(real);
});

test.each([
  ['**/*.pem', ['a.pem', '.hidden/b/.c.pem', 'd.pem/inside'], ['a.pem.txt', 'apem', '../a.pem']],
  ['*.{key,p12}', ['a.key', 'b/c.p12'], ['a.p1']],
  ['secrets/**', ['secrets', 'secrets/a/b'], ['secrets2', 'a/secrets/b']],
  ['secrets/', ['secrets/a', 'a/secrets/b'], ['secrets2']],
  ['./.env', ['.env'], ['a/.env']],
  ['apps/*/id_?[0-9]', ['apps/a/id_a1'], ['apps/a/b/id_a1', 'apps/a/id_aa']],
  ['app/[id]/key (1)', ['app/[id]/key (1)'], ['app/x/key (1)']],
  ['/no/such/*.pem', ['../a.pem'], ['a.pem']],
])('deny_read %j', (pattern, denied, free) => {
  const isDenied = globTest(globsOf(pattern, ['/no/such/project']));
  const location = (name: string) => `/no/such/project/${name}`.replace('project/../', '');
  expect([...denied, ...free].filter((name) => isDenied(location(name)))).toEqual(denied);
});
