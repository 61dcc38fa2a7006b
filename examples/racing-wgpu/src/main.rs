//! The race in a window: `racing-wgpu [FOLDER]`. It follows each export of `race.glb` there.

mod glue;
mod gpu;
mod renderer;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use gltf_components::glam::Vec3;
use gltf_components::glam::camera::rh::view::look_at_mat4;
use gltf_components::hecs::WorldTransform;
use gltf_components::{Loader, Registry, Watcher};
use racing::{ASSETS, Car, Race, Result, STEP};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use crate::gpu::Gpu;
use crate::renderer::Renderer;

/// After a frame longer than this many seconds, the race does not try to catch up.
const LONGEST_FRAME: f32 = 0.1;

struct Game {
    window: Arc<Window>,
    race: Race<Renderer>,
    watcher: Watcher,
    last_frame: Instant,
    /// The seconds that the race is behind the clock.
    behind: f32,
}

impl Game {
    fn start(events: &ActiveEventLoop) -> Result<Self> {
        let assets = std::env::args_os().nth(1).map_or(ASSETS.into(), PathBuf::from);
        let loader = Loader::new(Registry::linked()?, assets).keep_assets();
        let level = loader.load("race.glb")?;
        let window =
            Arc::new(events.create_window(Window::default_attributes().with_title("The race"))?);
        let race = Race::with(&level, None, Renderer::new(Gpu::new(window.clone())?))?;
        let watcher = Watcher::new(&loader, &level)?.in_background();
        Ok(Self { window, race, watcher, last_frame: Instant::now(), behind: 0.0 })
    }

    fn frame(&mut self) {
        if let Some(export) = self.watcher.poll(self.race.spawned().level()) {
            match export.map_err(Into::into).and_then(|level| self.race.reload(&level)) {
                Ok(changes) => println!("Reloaded: {changes}"),
                Err(error) => eprintln!("{error}"),
            }
        }
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        self.behind += elapsed.as_secs_f32().min(LONGEST_FRAME);
        while self.behind >= STEP {
            self.race.step();
            self.behind -= STEP;
        }

        let (frame, (eye, target)) = (glue::frame(&self.race), self.chase_camera());
        self.race.levels.subsystems.3.draw(&frame, look_at_mat4(eye, target, Vec3::Y));
        self.window.request_redraw();
    }

    /// Where the camera is and what it looks at. It follows the last car, to see them all.
    fn chase_camera(&self) -> (Vec3, Vec3) {
        let mut cars = self.race.world.query::<(&Car, &WorldTransform)>();
        let last = cars.iter().max_by_key(|(car, _)| car.progress.rank());
        let Some((_, WorldTransform(car))) = last else { return (Vec3::splat(150.0), Vec3::ZERO) };
        let back = Vec3::from(car.z_axis).with_y(0.0).normalize_or(Vec3::Z);
        let target = Vec3::from(car.translation) + Vec3::Y * 1.5;
        (target + back * 10.0 + Vec3::Y * 2.5, target)
    }
}

/// The game, once there is a window for it, or why it could not start.
struct App(Option<Result<Game>>);

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.0.get_or_insert_with(|| Game::start(events)).is_err() {
            events.exit();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.0) {
            (WindowEvent::RedrawRequested, Some(Ok(game))) => game.frame(),
            (WindowEvent::CloseRequested, _) => events.exit(),
            _ => {}
        }
    }
}

fn main() -> Result<()> {
    let mut app = App(None);
    EventLoop::new()?.run_app(&mut app)?;
    app.0.transpose().map(drop)
}
