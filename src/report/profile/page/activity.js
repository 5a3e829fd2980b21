// What a stack is doing, as told by the names of its thread and its frames.
import {NO_NAME, calls, facts, frameTable, stackCount, stacks, strings, threads} from './data.js';

export const ACTIVITIES = ['application', 'JIT', 'GC', 'other VM', 'kernel'];
export const [APPLICATION, JIT, GC, OTHER_VM, KERNEL] = ACTIVITIES.keys();

/** @param {string[]} beginnings */
const anyOf = (...beginnings) => new RegExp(`^(?:${beginnings.join('|')})`);

const JIT_THREAD = anyOf('C[12] CompilerThre', 'JVMCI.* ?CompilerThre', 'JVMCI-native', 'Sweeper thread');
const GC_THREAD = anyOf('GC Thread#', 'GC task thread', 'Gang worker#', 'G1 ', 'ParGC ', 'CMS ',
  'Concurrent Mark-Sweep', '[XZ](?:Worker|Driver|Director|Stat|Uncommitter|Unmapper)', 'Shenandoah ');
const JIT_FRAME = anyOf('CompileBroker::(?:compiler_thread_loop|invoke_compiler)');
const GC_FRAME = anyOf('(?:WorkerThread|GangWorker|GCTaskThread|ConcurrentGCThread)::(?:run|loop)',
  String.raw`VM_(?:G1|Z|X|Shenandoah|CMS|CGC|\w*GC|\w*Collect)\w*::doit`);
const STARTUP_FRAME = anyOf('_*clone3?\\b', '__GI___clone', '_*start_thread', 'thread_start\\b',
  'start$', '(?:thread_native_entry|java_start|thread_entry|call_continuation)\\b',
  '(?:Thread::)?call_run\\b', '(?:JavaThread::)?(?:run|thread_main_inner)\\b', 'JavaCalls::call',
  'call(?:_virtual|_helper|_stub)?\\b', '(?:os::)?os_exception_wrapper', '(?:Thread)?JavaMain\\b',
  'invoke(?:Static|Instance)Main', 'jni_(?:CallStaticVoidMethod|CallVoidMethod|invoke_)',
  'StubRoutines', String.raw`\[(?:lib(?:c|pthread|jli)[.-]|ld-musl)`);
const UNNAMED_VM_FRAME = '[libjvm.so]';

const [HAS_JAVA, IN_JIT, IN_GC, STARTS_THREAD, UNNAMED_VM] = [1, 2, 4, 8, 16];

/** The first three marks pass from a call to all above it. STARTS_THREAD needs an unbroken chain. */
function markCalls() {
  const own = Uint8Array.from(frameTable, ({name, native}) => {
    const label = strings[name];
    if (!native) return HAS_JAVA;
    return (JIT_FRAME.test(label) ? IN_JIT : 0) | (GC_FRAME.test(label) ? IN_GC : 0) |
      (STARTUP_FRAME.test(label) ? STARTS_THREAD : 0) | (label === UNNAMED_VM_FRAME ? UNNAMED_VM : 0);
  });
  const {caller, frame, end} = calls;
  const marks = new Uint8Array(caller.length);
  marks[0] = STARTS_THREAD;
  for (let call = 1; call < marks.length; call++) {
    const below = marks[caller[call]];
    let mark = own[frame[call]];
    // A stripped libjvm has no names, so there it takes Java code above to show a start-up.
    if (mark & UNNAMED_VM && below & STARTS_THREAD) {
      let above = call;
      while (above < end[call] && own[frame[above]] & (UNNAMED_VM | STARTS_THREAD)) above++;
      if (above < end[call] && own[frame[above]] & HAS_JAVA) mark = STARTS_THREAD;
    }
    marks[call] = (below | mark) & (HAS_JAVA | IN_JIT | IN_GC) | below & mark & STARTS_THREAD;
  }
  return marks;
}

const callMarks = markCalls();

/** @param {number} call */
export const startsThread = (call) => (callMarks[call] & STARTS_THREAD) > 0;
/** @param {number} stack */
export const hasJava = (stack) => (callMarks[stacks.top[stack]] & HAS_JAVA) > 0;

const threadMarks = threads.map(({name}) =>
  (JIT_THREAD.test(name) ? IN_JIT : 0) | (GC_THREAD.test(name) ? IN_GC : 0));
const runsJava = threads.map(() => false);
stacks.thread.forEach((thread, stack) => { runsJava[thread] ||= hasJava(stack); });
const kernelShade = facts.shades.findIndex(({name}) => name === 'kernel');

/** For each stack, whose work it is. That is never the kernel's. */
export const owners = new Uint8Array(stackCount).map((_, stack) => {
  const thread = stacks.thread[stack];
  const marks = callMarks[stacks.top[stack]] | (hasJava(stack) ? 0 : threadMarks[thread]);
  if (marks & (IN_JIT | IN_GC)) return marks & IN_JIT ? JIT : GC;
  if (hasJava(stack) || stacks.reason[stack]) return APPLICATION;
  return runsJava[thread] && threads[thread].name !== NO_NAME ? APPLICATION : OTHER_VM;
});

/** The same, but for the stacks that end in the kernel. */
export const activities = owners.map((owner, stack) =>
  (frameTable[calls.frame[stacks.top[stack]]].shade === kernelShade ? KERNEL : owner));
