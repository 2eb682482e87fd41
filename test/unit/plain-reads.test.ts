import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isPlainRead } from '../../server/policy/plain-reads';
import { simpleCommands } from '../../server/policy/shell-syntax';

const plain = (command: string) => isPlainRead(simpleCommands(command));

const reads = String.raw`
cat README.md
cat 'a file.txt' "b file.txt" c\ d.txt
head -n 40 src/a.ts | tail -20
sed -n '10,80p' src/a.ts
sed -n -e '1p;$p' -e '/^export/,+3p' a.ts
nl -ba a.ts | sed -n '1,200p'
ls -la src/{a,b} ~/x
rg -n --hidden -g '*.ts' 'foo|bar$' src 2>/dev/null || true
rg --files | sort | uniq -c
grep -rn "TODO" . 2>&1
find . -name '*.py' -not -path './venv/*'
wc -l < a.txt
cd src && ls; pwd
git status --short
git --no-pager log --oneline -5
git -C sub diff HEAD~1 -- a.ts
git branch -a
awk 'NR>=5 && NR<=9 {print $1}' a.txt
jq '.scripts' package.json
diff -u a b`
  .trim()
  .split('\n');

const others = `
touch x
cd sub && touch x
cat a > b
cat a >> b
ls >& out
ls &> out
cat <> x
cat a | tee b
cat a | sh
echo "$(rm x)"
cat <(rm x)
ls {a,$(rm x)}
ls [$(rm x)]
cat $FILE
PAGER=evil git log
X=1
(ls)
for f in *; do cat "$f"; done
ls &
cat 'unclosed
./cat a
sed -i s/a/b/ x
sed -n 'w out' x
sed '1e rm x' x
sed -n -e 1p -e 'w out' x
find . -delete
find . -exec rm {} +
rg --pre ./evil x
sort -o out a
sort -ro out a
uniq a out
awk '{print > "out"}' a
awk 'BEGIN{system("rm x")}'
git -c core.pager=evil log
git diff --output=x
git branch new
git stash
git commit -m x
cat < /dev/tcp/localhost/1
toString`
  .trim()
  .split('\n');

test.each(reads)('%s is a read', (command) => expect(plain(command)).toBe(true));
test.each([...others, 'echo `rm x`', 'ls\nrm x'])('%s is not', (command) => expect(plain(command)).toBe(false));

test('a chain is a read only if every part is', async () => {
  const parts = fc.array(
    fc.tuple(fc.constantFrom(...reads, ...reads, ...others), fc.constantFrom(' && ', ' || ', '; ', ' | ', '\n')),
    { maxLength: 4 },
  );
  await fc.assert(
    fc.property(parts, (chain) => {
      fc.pre(!chain.some(([command]) => command.includes('unclosed')));
      expect(plain(`${chain.flat().join('')}ls`)).toBe(chain.every(([command]) => reads.includes(command)));
    }),
  );
});

test('no text makes the parser throw', async () => {
  const piece = fc.oneof(fc.constantFrom(...'$(){}[]`\'"\\<>|&;#\n ', 'cat', '<<', '$(('), fc.string());
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => typeof plain(pieces.join('')) === 'boolean'),
  );
  for (const opening of ['$(', '(', '{ ', '"${a:-', '{a,']) expect(plain(`rm ${opening.repeat(1200)}`)).toBe(false);
});
