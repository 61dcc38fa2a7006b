//! Decodes a clip of more than two channels, which kira refuses, and mixes it down to stereo.

use std::f32::consts::FRAC_1_SQRT_2;
use std::io::Cursor;

use kira::Frame;
use kira::sound::FromFileError;
use kira::sound::static_sound::StaticSoundData;
use symphonia::core::audio::{Channels, Position};
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

const LEFT_SPEAKERS: Position = Position::REAR_LEFT
    .union(Position::SIDE_LEFT)
    .union(Position::FRONT_LEFT_CENTER)
    .union(Position::TOP_FRONT_LEFT)
    .union(Position::TOP_REAR_LEFT);
const RIGHT_SPEAKERS: Position = Position::REAR_RIGHT
    .union(Position::SIDE_RIGHT)
    .union(Position::FRONT_RIGHT_CENTER)
    .union(Position::TOP_FRONT_RIGHT)
    .union(Position::TOP_REAR_RIGHT);

pub(crate) fn decode(bytes: &[u8]) -> Result<StaticSoundData, FromFileError> {
    let stream = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
    let probe = symphonia::default::get_probe();
    let mut reader =
        probe.probe(&Default::default(), stream, Default::default(), Default::default())?;
    let track = reader.default_track(TrackType::Audio).ok_or(FromFileError::NoDefaultTrack)?;
    let codec = track.codec_params.as_ref().and_then(|codec| codec.audio());
    let (track_id, codec) = (track.id, codec.ok_or(FromFileError::NoDefaultTrack)?);
    let sample_rate = codec.sample_rate.ok_or(FromFileError::UnknownSampleRate)?;
    let mut decoder =
        symphonia::default::get_codecs().make_audio_decoder(codec, &Default::default())?;

    let (mut frames, mut samples) = (Vec::new(), Vec::<f32>::new());
    while let Some(packet) = reader.next_packet()? {
        if packet.track_id != track_id {
            continue;
        }
        let buffer = decoder.decode(&packet)?;
        let gains = channel_gains(buffer.spec().channels())?;
        buffer.copy_to_vec_interleaved(&mut samples);
        frames.extend(samples.chunks_exact(gains.len()).map(|channels| {
            let mixed = channels.iter().zip(&gains).map(|(&sample, &gain)| gain * sample);
            mixed.fold(Frame::ZERO, |sum, channel| sum + channel)
        }));
    }
    Ok(StaticSoundData {
        sample_rate,
        frames: frames.into(),
        settings: Default::default(),
        slice: None,
    })
}

/// Returns how much of each channel goes to the left and to the right. The list is never empty.
fn channel_gains(channels: &Channels) -> Result<Vec<Frame>, FromFileError> {
    let count = channels.count();
    Ok(match channels {
        _ if count == 0 => return Err(FromFileError::UnsupportedChannelConfiguration),
        Channels::Positioned(speakers) => speakers.iter().map(speaker_gain).collect(),
        Channels::Discrete(_) => vec![Frame::from_mono(FRAC_1_SQRT_2); count],
        // The rest are ambisonic, where the first channel is the sound from all directions.
        _ => (0..count).map(|channel| Frame::from_mono(f32::from(channel == 0))).collect(),
    })
}

/// The front pair keeps its level, and every other speaker is 3 dB quieter.
fn speaker_gain(speaker: Position) -> Frame {
    match speaker {
        Position::FRONT_LEFT => Frame::new(1.0, 0.0),
        Position::FRONT_RIGHT => Frame::new(0.0, 1.0),
        _ if LEFT_SPEAKERS.contains(speaker) => Frame::new(FRAC_1_SQRT_2, 0.0),
        _ if RIGHT_SPEAKERS.contains(speaker) => Frame::new(0.0, FRAC_1_SQRT_2),
        // This includes the bass channel, because a WAV that names no speakers has its fourth there.
        _ => Frame::from_mono(FRAC_1_SQRT_2),
    }
}
