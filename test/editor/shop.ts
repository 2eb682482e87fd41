// A small project with a bug, and what a good model would say and do about it.
import { call, escalate, exec, patch, say, think, used } from '../support/world';

export const files = {
  'package.json': '{ "name": "shop", "type": "module" }\n',
  'src/cart.js': `import { percentOf } from './money.js';

const freeShippingFrom = 5000;
const shippingFee = 490;

/** All amounts are in cents. */
export function subtotal(items) {
  let sum = 0;
  for (const item of items) {
    sum += item.price * item.quantity;
  }
  return sum;
}

export function shipping(amount) {
  return amount >= freeShippingFrom ? 0 : shippingFee;
}

export function total(items, coupon) {
  const goods = subtotal(items);
  const gross = goods + shipping(goods);
  return gross - percentOf(gross, coupon?.percent ?? 0);
}
`,
  'src/money.js': `export function percentOf(cents, percent) {
  return (cents * percent) / 100;
}

export function format(cents) {
  return (cents / 100).toFixed(2);
}
`,
  'test/cart.test.js': `import { total } from '../src/cart.js';
import { check } from './check.js';

const mugs = (quantity) => [{ price: 1299, quantity }];

check('adds shipping to a small order', total(mugs(1)), 1789);
check('ships a large order for free', total(mugs(4)), 5196);
`,
  'test/check.js': String.raw`export function check(name, actual, expected) {
  if (actual === expected) return console.log('\x1b[32m✓\x1b[0m', name);
  console.log('\x1b[31m✗', name, '\x1b[0m');
  console.log('  \x1b[2mexpected\x1b[0m', String(expected), '\x1b[2mbut got\x1b[0m', String(actual));
  process.exitCode = 1;
}
`,
  '.agents/skills/release/SKILL.md':
    '---\nname: release\ndescription: Bumps the version, writes the changelog and tags the commit\n---\nTag it last.\n',
};

const read = (path: string) => call('read_file', { path });
const runTests = exec('node test/cart.test.js');
const steps = ['Add tests for coupons', 'Discount the goods only', 'Round to whole cents'];
const checklist = (done: number) =>
  call('update_plan', {
    plan: steps.map((step, index) => ({
      step,
      status: index < done ? 'completed' : index === done ? 'in_progress' : 'pending',
    })),
  });

export const explanation = [
  [
    think(
      '**Tracing the coupon**\n\nThe selection applies the coupon to `gross`. I should see how `percentOf` rounds.',
    ),
    read('src/cart.js'),
    read('src/money.js'),
    call('search', { pattern: 'percentOf' }),
  ],
  [
    used(21_000),
    say(`There are **two separate faults**, and both show on small orders.

1. **The coupon also discounts shipping.** \`src/cart.js:22\` takes the percentage of \`gross\`, which already includes the fee.
2. **Nothing rounds.** \`percentOf\` in \`src/money.js:2\` returns fractions of a cent.

| Order | Coupon | Charged | Should be |
| --- | --- | ---: | ---: |
| 1 mug | none | 17.89 | 17.89 |
| 1 mug | 10% | 16.101 | 16.59 |
| 4 mugs | 15% | 44.166 | 44.17 |

The discount belongs on the goods alone:

\`\`\`js
const discount = percentOf(goods, coupon?.percent ?? 0);
return goods - discount + shipping(goods);
\`\`\`

> No test uses a coupon, which is why neither fault was caught.`),
  ],
];

export const plan = [
  read('test/cart.test.js'),
  say(`## Plan

1. **Add tests for coupons** to \`test/cart.test.js\`, and see them fail:
   - 10% off one mug leaves the shipping fee whole
   - 15% off four mugs gives whole cents
2. **Discount the goods only**, in \`total\`.
3. **Round to whole cents** in \`percentOf\`, so that every caller gets it.

### Left as it is

Free shipping still depends on the amount *before* the coupon.`),
];

export const failingTests = [
  [
    checklist(0),
    say('I will write the tests first, to see them fail.', { phase: 'commentary' }),
    patch(
      '*** Update File: test/cart.test.js',
      " check('ships a large order for free', total(mugs(4)), 5196);",
      "+check('leaves shipping whole', total(mugs(1), { percent: 10 }), 1659);",
      "+check('charges whole cents', total(mugs(4), { percent: 15 }), 4417);",
    ),
  ],
  [runTests, checklist(1)],
];

export const fix = patch(
  '*** Update File: src/cart.js',
  '-const shippingFee = 490;',
  '+const shippingFee = 490; // Never discounted.',
  '@@',
  '-  const gross = goods + shipping(goods);',
  '-  return gross - percentOf(gross, coupon?.percent ?? 0);',
  '+  const discount = percentOf(goods, coupon?.percent ?? 0);',
  '+  return goods - discount + shipping(goods);',
  '*** Update File: src/money.js',
  '-  return (cents * percent) / 100;',
  '+  return Math.round((cents * percent) / 100);',
);

export const passingTests = [
  [runTests, checklist(3)],
  escalate('git switch -c fix-coupons', 'You asked for a branch, and the sandbox keeps .git read-only.'),
  [
    used(58_000),
    say(`All four tests pass, on the new branch \`fix-coupons\`.

- \`total\` takes the coupon off the goods, and then adds shipping.
- \`percentOf\` rounds to the nearest cent.`),
  ],
];

export const changelog = [
  patch('*** Add File: CHANGELOG.md', '+# Changelog', '+', '+- Coupons no longer discount shipping.'),
  say('I started a changelog with this fix.'),
];

const finding = {
  file: 'src/cart.js',
  startLine: 21,
  endLine: 21,
  severity: 'medium',
  title: 'A coupon over 100% makes the total negative',
  body: 'Nothing bounds `coupon.percent`, so 150 pays the customer. Clamp it to between 0 and 100.',
};
export const review = [
  exec('git diff HEAD --stat'),
  say(JSON.stringify({ summary: 'The fix is right and is tested. One case is still open.', findings: [finding] })),
];

export const earlierThreads = [
  ['Why is the checkout page slow on mobile?', 'It loads every product image at full size.'],
  ['Add an expiry date to gift cards', 'A gift card now expires like a coupon, at midnight UTC.'],
  ['Move the price formatting into one module', 'All of it is in src/money.js now.'],
  ['Which currencies have no cents?', 'Yen and won, among others. A coupon there must round to whole units.'],
];
