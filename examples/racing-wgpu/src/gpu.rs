//! The calls to wgpu: one pipeline, and the buffers and textures that it draws.

use std::sync::Arc;

use futures_lite::future::block_on;
use gltf_components::Color;
use gltf_components::draw::{GltfView, gltf};
use gltf_components::glam::camera::rh::proj::directx::perspective_infinite_reverse;
use gltf_components::glam::{Affine3A, Mat4, Vec3};
use image::imageops::{FilterType, resize};
use image::{ImageResult, RgbaImage};
use racing::Result;
use wgpu::util::{BufferInitDescriptor, DeviceExt, TextureDataOrder};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};
use winit::window::Window;

const DEPTH: TextureFormat = TextureFormat::Depth32Float;

/// A position, a normal and a UV.
type Vertex = [f32; 8];
/// The columns of a transform, and then a colour.
type Instance = [[f32; 4]; 5];

pub(crate) struct Primitive {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    index_count: u32,
}

pub(crate) struct Texture(wgpu::BindGroup);

pub(crate) struct Draw<'a> {
    pub(crate) primitive: &'a Primitive,
    pub(crate) texture: Option<&'a Texture>,
    pub(crate) transform: Affine3A,
    pub(crate) color: Color,
}

pub(crate) struct Gpu {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::RenderPipeline,
    /// The depth buffer. It is `None` while the surface has yet to be fitted to the window.
    depth: Option<wgpu::TextureView>,
    white: Option<Texture>,
}

impl Gpu {
    pub(crate) fn new(window: Arc<Window>) -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let surface = instance.create_surface(window.clone())?;
        let wanted = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = block_on(instance.request_adapter(&wanted))?;
        let (device, queue) = block_on(adapter.request_device(&Default::default()))?;
        let mut config =
            surface.get_default_config(&adapter, 1, 1).ok_or("the GPU cannot draw here")?;
        // The shader writes linear light, which an sRGB view encodes.
        config.view_formats = vec![config.format.add_srgb_suffix()];
        let pipeline = pipeline(&device, config.view_formats[0]);
        let mut gpu =
            Self { window, surface, config, device, queue, pipeline, depth: None, white: None };
        gpu.white = Some(gpu.picture(RgbaImage::from_pixel(1, 1, [255; 4].into())));
        Ok(gpu)
    }

    /// Uploads each primitive of a mesh. Points and lines are left out.
    pub(crate) fn mesh(&self, mesh: &GltfView<'_, gltf::Mesh<'_>>) -> Vec<Option<Primitive>> {
        let upload = |primitive: gltf::Primitive<'_>| {
            let reader = primitive.reader(mesh.buffers());
            let is_drawn = primitive.mode() == gltf::mesh::Mode::Triangles;
            let positions = reader.read_positions().filter(|_| is_drawn)?;
            let mut normals = reader.read_normals().into_iter().flatten();
            let mut uvs = reader.read_tex_coords(0).into_iter().flat_map(|uvs| uvs.into_f32());
            let vertices = Vec::<Vertex>::from_iter(positions.map(|[x, y, z]| {
                let ([a, b, c], [u, v]) =
                    (normals.next().unwrap_or_default(), uvs.next().unwrap_or_default());
                [x, y, z, a, b, c, u, v]
            }));
            let indices: Vec<u32> = match reader.read_indices() {
                Some(indices) => indices.into_u32().collect(),
                None => (0..vertices.len() as u32).collect(),
            };
            Some(Primitive {
                vertices: self.buffer(&vertices, BufferUsages::VERTEX),
                indices: self.buffer(&indices, BufferUsages::INDEX),
                index_count: indices.len() as u32,
            })
        };
        mesh.primitives().map(upload).collect()
    }

    /// Decodes and uploads a PNG, a JPEG or a WebP.
    pub(crate) fn texture(&self, encoded: &[u8]) -> ImageResult<Texture> {
        Ok(self.picture(image::load_from_memory(encoded)?.into_rgba8()))
    }

    fn picture(&self, picture: RgbaImage) -> Texture {
        let largest = self.device.limits().max_texture_dimension_2d;
        let halved = |level: &RgbaImage| {
            let (width, height) = level.dimensions();
            let smaller =
                || resize(level, (width / 2).max(1), (height / 2).max(1), FilterType::Triangle);
            (width.max(height) > 1).then(smaller)
        };
        let mipmaps = std::iter::successors(Some(picture), halved);
        let mipmaps = Vec::from_iter(mipmaps.filter(|it| it.width().max(it.height()) <= largest));
        let mut described = flat_texture(mipmaps[0].dimensions(), TextureFormat::Rgba8UnormSrgb);
        (described.mip_level_count, described.usage) =
            (mipmaps.len() as u32, TextureUsages::TEXTURE_BINDING);
        let texels = Vec::from_iter(mipmaps.into_iter().map(RgbaImage::into_raw)).concat();
        let order = TextureDataOrder::default();
        let texture = self.device.create_texture_with_data(&self.queue, &described, order, &texels);
        let sampler = self.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::Repeat,
            address_mode_v: wgpu::AddressMode::Repeat,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            anisotropy_clamp: 4,
            ..Default::default()
        });
        let view = texture.create_view(&Default::default());
        let (view, sampler) =
            (wgpu::BindingResource::TextureView(&view), wgpu::BindingResource::Sampler(&sampler));
        Texture(self.bind(1, [view, sampler]))
    }

    /// Draws a frame. `view` takes the world to the camera's axes. `sun` is its light, and the
    /// direction towards it.
    pub(crate) fn draw(&mut self, draws: &[Draw<'_>], view: Mat4, sky: Color, sun: (Vec3, Vec3)) {
        let Some((target, depth)) = self.next_target() else { return };
        let aspect = self.config.width as f32 / self.config.height as f32;
        let to_screen = perspective_infinite_reverse(0.9, aspect, 0.1) * view;
        let lighting = [
            view.inverse().w_axis.into(),
            sky.into(),
            sun.0.extend(0.0).into(),
            sun.1.extend(0.0).into(),
        ];
        let uniforms =
            self.buffer(&[to_screen.to_cols_array_2d(), lighting], BufferUsages::UNIFORM);
        let instances = Vec::<Instance>::from_iter(draws.iter().map(|draw| {
            let [x, y, z, w] = Mat4::from(draw.transform).to_cols_array_2d();
            [x, y, z, w, draw.color.into()]
        }));
        let instances = self.buffer(&instances, BufferUsages::VERTEX);

        let srgb = wgpu::TextureViewDescriptor {
            format: Some(self.config.view_formats[0]),
            ..Default::default()
        };
        let background = wgpu::Color { r: sky.r.into(), g: sky.g.into(), b: sky.b.into(), a: 1.0 };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.texture.create_view(&srgb),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(background),
                    ..Default::default()
                },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind(0, [uniforms.as_entire_binding()]), &[]);
        for (instance, Draw { primitive, texture, .. }) in (0..).zip(draws) {
            pass.set_bind_group(1, texture.or(self.white.as_ref()).map(|it| &it.0), &[]);
            pass.set_vertex_buffer(0, primitive.vertices.slice(..));
            pass.set_vertex_buffer(1, instances.slice(..));
            pass.set_index_buffer(primitive.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..primitive.index_count, 0, instance..instance + 1);
        }
        drop(pass);
        self.queue.submit([encoder.finish()]);
        target.present();
    }

    /// The window's next picture and its depth buffer, unless there is none to draw in just now.
    fn next_target(&mut self) -> Option<(wgpu::SurfaceTexture, wgpu::TextureView)> {
        let size = self.window.inner_size();
        let size = (size.width.max(1), size.height.max(1));
        self.depth.take_if(|_| size != (self.config.width, self.config.height));
        let depth = self.depth.get_or_insert_with(|| {
            (self.config.width, self.config.height) = size;
            self.surface.configure(&self.device, &self.config);
            self.device.create_texture(&flat_texture(size, DEPTH)).create_view(&Default::default())
        });
        match self.surface.get_current_texture() {
            wgpu::CurrentSurfaceTexture::Success(target)
            | wgpu::CurrentSurfaceTexture::Suboptimal(target) => Some((target, depth.clone())),
            _ => self.depth.take().and(None),
        }
    }

    fn buffer(&self, items: &[impl bytemuck::Pod], usage: BufferUsages) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(items);
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }

    fn bind<const N: usize>(
        &self,
        group: u32,
        resources: [wgpu::BindingResource<'_>; N],
    ) -> wgpu::BindGroup {
        let entries = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        let (layout, entries) =
            (&self.pipeline.get_bind_group_layout(group), &Vec::from_iter(entries));
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }
}

fn pipeline(device: &wgpu::Device, format: TextureFormat) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("shader.wgsl"));
    let vertices = wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2],
    };
    let instances = wgpu::VertexBufferLayout {
        array_stride: size_of::<Instance>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![
            3 => Float32x4, 4 => Float32x4, 5 => Float32x4, 6 => Float32x4, 7 => Float32x4
        ],
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[vertices, instances],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        // Both sides are drawn, so a mirrored mesh needs no second pipeline.
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn flat_texture(
    (width, height): (u32, u32),
    format: TextureFormat,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    }
}
