//! Graphs, and their replays.

use cortado_runtime::Graph;
use jni::objects::{JClass, JLongArray, JObjectArray};
use jni::sys::{jboolean, jlong};
use jni::{EnvUnowned, jni_mangle};

use super::{STREAMS, jobs};
use crate::guard::guard;
use crate::handles::Handles;

static GRAPHS: Handles<Graph> = Handles::new("graph");

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn new_graph<'l>(env: EnvUnowned<'l>, _: JClass<'l>, stream: jlong) -> jlong {
    guard(env, |_| Ok(GRAPHS.insert(Graph::new(STREAMS.get(stream)?))))
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
#[allow(clippy::too_many_arguments)]
pub fn graph_replay<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    graph: jlong,
    launches: jboolean,
    program: jlong,
    frame: JLongArray<'l>,
    heap: JObjectArray<'l>,
    may_wait: jboolean,
) -> JLongArray<'l> {
    guard(env, |env| {
        let graph = GRAPHS.get(graph)?;
        jobs::start(env, graph.stream(), program, &frame, &heap, may_wait, |plan, scalars, arguments| {
            graph.clone().job(plan, scalars, arguments, launches)
        })
    })
}

#[jni_mangle("dev.cortado.internal.runtime.Native")]
pub fn graph_close<'l>(env: EnvUnowned<'l>, _: JClass<'l>, graph: jlong) {
    guard(env, |_| GRAPHS.remove(graph).map(drop))
}
