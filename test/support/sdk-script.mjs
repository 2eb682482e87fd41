// A program on the SDK, which prints what it learns. Its argument is JSON, and each line of its input is an order.
import { createInterface } from 'node:readline';
import { connect } from '../../dist/sdk/index.js';

const { server, threadId, roots } = JSON.parse(process.argv[2]);
const onNotification = ({ method, params }) => /warning|^error/i.test(method) && console.log(JSON.stringify(params));
const reins = await connect({ ...server, onNotification });
const options = {
  cwd: process.cwd(),
  roots,
  approve: ({ command }) => new Promise(() => console.log(`Allow ${command}?`)),
};
const thread = await (threadId ? reins.resumeThread(threadId, options) : reins.startThread(options));

for await (const line of createInterface(process.stdin)) {
  const work = line === '/stop' ? thread.interrupt() : line === '/undo' ? thread.undo('all') : thread.run(line);
  work.then((result) => result?.text, String).then((text = '') => console.log(`${text}\nEnd of ${line}`));
}
await reins.close();
