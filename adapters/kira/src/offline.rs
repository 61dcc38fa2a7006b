//! A kira back end that needs no sound card.

use std::convert::Infallible;
use std::time::Duration;

use kira::Frame;
use kira::backend::{Backend, Renderer};

/// A kira back end that renders to memory, for tests, servers and recordings.
///
/// ```
/// use std::time::Duration;
/// use gltf_components_kira::{Offline, kira::AudioManager};
///
/// let mut manager = AudioManager::<Offline>::new(Default::default())?;
/// let frames = manager.backend_mut().render(Duration::from_millis(10));
/// assert_eq!(frames.len(), 480);
/// # Ok::<(), std::convert::Infallible>(())
/// ```
pub struct Offline(Option<Renderer>);

impl Offline {
    /// Frames per second of the output.
    pub const SAMPLE_RATE: u32 = 48_000;

    /// Advances every sound by `duration`, to the nearest frame, and returns the mix.
    pub fn render(&mut self, duration: Duration) -> Vec<Frame> {
        let frames = (duration.as_secs_f64() * f64::from(Self::SAMPLE_RATE)).round() as usize;
        let mut samples = vec![[0.0; 2]; frames];
        if let Some(renderer) = &mut self.0 {
            renderer.on_start_processing();
            renderer.process(samples.as_flattened_mut(), 2);
        }
        samples.into_iter().map(|[left, right]| Frame::new(left, right)).collect()
    }
}

impl Backend for Offline {
    type Settings = ();
    type Error = Infallible;

    fn setup((): (), _buffer_size: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), Self::SAMPLE_RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}

impl std::fmt::Debug for Offline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Offline").finish_non_exhaustive()
    }
}
