// Usage: SOCKET PORT PROGRAM ARGS... Runs a program, for which that port of its own loopback leads to that unix socket.
// So a program in a network namespace can reach one server of a test's, and nothing else.
import { spawn } from 'node:child_process';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [socket, port, program, ...args] = process.argv.slice(2);
createServer({ noDelay: true }, (near) => pipeline(near, connect(socket), near, () => {})).listen(
  Number(port),
  '127.0.0.1',
  () => spawn(program, args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1)),
);
