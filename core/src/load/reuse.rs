//! Copying a component that was costly to build, in place of building it again from the same
//! inputs. That serves a reload, and objects of one load that have the same curve or mesh collider.
//!
//! What a build will read from its context is not known until it has run. So a look-up has two
//! steps. The properties lead to the list of inputs that their last build read, such as the mesh
//! and the name. Those inputs are read again, and their hash then leads to the component.
//!
//! A holder's build is costly too, since it has a path to resolve, and a level may have thousands
//! that are alike. What a path means can change from load to load, so those are kept for only one.

use std::hash::{Hash, Hasher as _};
use std::sync::Arc;

use super::instances::Instantiation;
use crate::cache::Cache;
use crate::hash::{HashMap, hash, hasher};
use crate::ids::{ComponentId, FileId, IdVec};
use crate::level::{Inputs, KeptBuild, KeptWork, NewComponent};
use crate::registry::{Context, Instance};
use crate::value::{KeyedValue, Location, Member, Origin};

/// Properties with more JSON than this, such as a curve's, cost more to read than to look up.
const COSTLY_BYTES: usize = 512;

pub(super) struct BuildCache {
    /// By the hash of a component's properties, what its build last read from the context.
    inputs: Cache<Inputs>,
    /// By the hash of the properties and of those inputs, what the build made.
    builds: Cache<Arc<KeptBuild>>,
    /// For each component, whether a build of it has read the vertices of a mesh.
    reads_meshes: IdVec<ComponentId, bool>,
}

impl BuildCache {
    pub(super) fn new(earlier: &[&KeptWork], components: usize) -> Self {
        let reads_meshes = |id| earlier.iter().any(|it| it.reads_meshes[ComponentId::from(id)]);
        Self {
            inputs: Cache::new(earlier.iter().map(|work| &work.inputs)),
            builds: Cache::new(earlier.iter().map(|work| &work.builds)),
            reads_meshes: (0..components).map(reads_meshes).collect(),
        }
    }

    /// The hash of a component's properties, unless building it is likely to be quicker than
    /// looking it up.
    pub(super) fn key(&self, id: ComponentId, members: &[Member<'_>]) -> Option<u64> {
        (self.reads_meshes[id] || is_large(members)).then(|| key(id, members))
    }

    /// The component that an earlier build made from the same properties and inputs.
    pub(super) fn get(&mut self, key: u64, cx: &mut Context<'_>) -> Option<Arc<KeptBuild>> {
        let inputs = cx.read_again(self.inputs.get(key)?)?;
        self.builds.get(hash((key, inputs)))
    }

    /// Keeps a copy of `component` if it was costly. `cx` is the context that it was built in.
    pub(super) fn offer(
        &mut self,
        members: &[Member<'_>],
        component: &NewComponent<'_>,
        cx: &mut Context<'_>,
    ) {
        let inputs = cx.effects.inputs;
        let reads_mesh = inputs.contains(Inputs::MESH_DATA);
        if (reads_mesh || is_large(members))
            && let Some(read) = cx.read_again(inputs)
        {
            let NewComponent { id, value, fingerprint, .. } = component.clone();
            let (key, kept) = (key(id, members), KeptBuild { value, fingerprint });
            self.reads_meshes[id] |= reads_mesh;
            self.inputs.insert(key, inputs);
            self.builds.insert(hash((key, read)), Arc::new(kept));
        }
    }

    /// Forgets the builds since the cache was made.
    pub(super) fn clear(&mut self) {
        self.inputs.clear();
        self.builds.clear();
    }

    pub(super) fn finish(self, work: &mut KeptWork) {
        (work.inputs, work.builds) = (self.inputs.finish(), self.builds.finish());
        work.reads_meshes = self.reads_meshes;
    }
}

/// The builds of one load that asked for one file, and read nothing but the holder's own properties.
pub(super) struct HolderCache {
    builds: HashMap<(FileId, u64), HolderBuild>,
    /// For each component, whether any of those builds is of it.
    is_holder: IdVec<ComponentId, bool>,
}

struct HolderBuild {
    component: KeptBuild,
    instance: Instance,
    /// The position of the member that gave the path.
    cause: usize,
}

impl HolderCache {
    pub(super) fn new(components: usize) -> Self {
        Self { builds: HashMap::default(), is_holder: vec![false; components].into() }
    }

    pub(super) fn has_any(&self, id: ComponentId) -> bool {
        self.is_holder[id]
    }

    /// What a holder in `file` made of the same properties.
    pub(super) fn get(
        &self,
        file: FileId,
        id: ComponentId,
        members: &[Member<'_>],
    ) -> Option<(&KeptBuild, Instantiation)> {
        let HolderBuild { component, instance, cause } =
            self.builds.get(&(file, key(id, members)))?;
        let cause = KeyedValue::new(members[*cause].key, members[*cause].value);
        Some((
            component,
            Instantiation { component: id, instance: instance.clone(), cause, overrides: None },
        ))
    }

    /// Keeps a build, unless a copy could not tell which property to blame for its file.
    pub(super) fn offer(
        &mut self,
        file: FileId,
        members: &[Member<'_>],
        component: &NewComponent<'_>,
        instantiation: &Instantiation,
    ) {
        let path = instantiation.cause.value.as_raw().json;
        let cause = members.iter().position(|member| std::ptr::eq(member.value.json, path));
        let is_own = members.iter().all(|member| member.value.place.origin == Origin::Own);
        if let Some(cause) = cause.filter(|_| is_own && instantiation.overrides.is_none()) {
            let NewComponent { id, value, fingerprint, .. } = component.clone();
            let (component, instance) =
                (KeptBuild { value, fingerprint }, instantiation.instance.clone());
            self.builds
                .insert((file, key(id, members)), HolderBuild { component, instance, cause });
            self.is_holder[id] = true;
        }
    }
}

fn is_large(members: &[Member<'_>]) -> bool {
    members.iter().map(|member| member.value.json.len()).sum::<usize>() > COSTLY_BYTES
}

fn key(id: ComponentId, members: &[Member<'_>]) -> u64 {
    let mut hasher = hasher();
    id.hash(&mut hasher);
    for member in members {
        let (value, Location { origin, form, .. }) = (member.value, member.value.place);
        (member.order(), origin, form, value.renumbers_keys(), value.json).hash(&mut hasher);
    }
    hasher.finish()
}
