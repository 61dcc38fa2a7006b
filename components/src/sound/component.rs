use gltf_components::{Build, Context, Problem, Property, extras_component};
use serde::{Deserialize, Serialize};

/// Plays a sound from this object.
#[extras_component(key = "sound", flag, build, icon = "SPEAKER", color = "#ffd933")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sound {
    /// What to play: a name that the game knows, such as event:/ambience/crowd.
    #[serde(rename = "sound_event")]
    #[extras(pick = "sound")]
    pub event: String,
    /// Multiplies the amplitude. 0.5 is 6 dB quieter.
    #[serde(rename = "sound_gain")]
    #[extras(min = 0.0, max = 100.0, soft_max = 2.0)]
    pub gain: f32,
    /// Multiplies pitch and speed. 2 is an octave up.
    #[serde(rename = "sound_pitch")]
    #[extras(min = 0.0625, max = 16.0, soft_min = 0.25, soft_max = 4.0)]
    pub pitch: f32,
    /// Start again at the end of the clip.
    #[serde(rename = "sound_loop")]
    pub looping: bool,
    /// Start as soon as the object is spawned. Otherwise the game starts it.
    #[serde(rename = "sound_autoplay")]
    pub autoplay: bool,
    /// Come from the object's place. Otherwise it sounds the same everywhere, like music.
    #[serde(rename = "sound_spatial")]
    pub spatial: bool,
    /// How it fades with distance.
    #[serde(rename = "sound_distance_law")]
    #[extras(shown_if(spatial = true), group = "Distance")]
    pub distance_law: DistanceLaw,
    /// Up to this distance it is at full volume.
    #[serde(rename = "sound_reference_distance")]
    #[extras(min = 0.001, unit = "m", draw = "radius", shown_if(spatial = true), step = 1.0)]
    #[extras(group = "Distance")]
    pub reference_distance: f32,
    /// Beyond this distance it is silent. 0 means no limit.
    #[serde(rename = "sound_max_distance")]
    #[extras(min = 0.0, unit = "m", draw = "radius", shown_if(spatial = true), step = 1.0)]
    #[extras(group = "Distance")]
    pub max_distance: f32,
    /// How steeply it fades. 0 is not at all.
    #[serde(rename = "sound_rolloff")]
    #[extras(min = 0.0, shown_if(spatial = true), soft_max = 4.0, group = "Distance")]
    pub rolloff: f32,
}

/// How a sound fades with distance: the three models of `KHR_audio_emitter`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Property, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum DistanceLaw {
    /// Falls in a straight line, to silence at the maximum distance.
    Linear = 0,
    /// Halves as the distance doubles, as in the open air.
    Inverse = 1,
    /// Falls with the distance to the power of the rolloff.
    Exponential = 2,
}

impl Default for Sound {
    fn default() -> Self {
        Self {
            event: String::new(),
            gain: 1.0,
            pitch: 1.0,
            looping: true,
            autoplay: true,
            spatial: true,
            distance_law: DistanceLaw::Inverse,
            reference_distance: 1.0,
            max_distance: 0.0,
            rolloff: 1.0,
        }
    }
}

impl Sound {
    /// The amplitude that a listener `distance` metres away hears, with [`gain`](Self::gain).
    ///
    /// ```
    /// let sound = gltf_components_std::sound::Sound::default();
    /// assert_eq!(sound.gain_at(10.0), 0.1);
    /// ```
    pub fn gain_at(&self, distance: f32) -> f32 {
        if self.spatial { self.gain * self.falloff(distance) } else { self.gain }
    }

    fn falloff(&self, distance: f32) -> f32 {
        let (near, far) = (self.reference_distance, self.range());
        if distance > far {
            return 0.0;
        }
        if distance <= near {
            return 1.0;
        }
        match self.distance_law {
            DistanceLaw::Linear => {
                (1.0 - self.rolloff * ((distance - near) / (far - near))).max(0.0)
            }
            DistanceLaw::Inverse => near / (near + self.rolloff * (distance - near)),
            DistanceLaw::Exponential => (distance / near).powf(-self.rolloff),
        }
    }

    fn range(&self) -> f32 {
        if self.max_distance > 0.0 { self.max_distance } else { f32::INFINITY }
    }

    fn never_fades(&self) -> Option<Problem> {
        let (near, far) = (self.reference_distance, self.range());
        let message = if far <= near {
            format!("the sound is at full volume up to {far} m, and then cuts out")
        } else if self.distance_law == DistanceLaw::Linear && far.is_infinite() {
            "the LINEAR law has no maximum distance, so the sound is at full volume everywhere"
                .into()
        } else {
            return None;
        };
        let help = format!("make it greater than `sound_reference_distance`, which is {near} m");
        Some(Problem::warning("sound-never-fades", message).key("sound_max_distance").help(help))
    }
}

impl Build for Sound {
    fn build(sound: Self, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        if sound.event.is_empty() {
            let problem =
                Problem::warning("silent-sound", "no event is named, so nothing will play");
            cx.report(problem.key("sound_event").help("name an event, or untick `sound`"));
        }
        if sound.spatial
            && let Some(problem) = sound.never_fades()
        {
            cx.report(problem);
        }
        Ok(Some(sound))
    }
}
