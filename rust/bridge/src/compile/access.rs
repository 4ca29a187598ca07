//! The entry points of `dev.cortado.internal.compile.NativeAccess`: reflection that modules and `final` do not stop.

use jni::objects::{JByteArray, JClass, JLongArray, JObject, JObjectArray, JString};
use jni::refs::IntoAuto;
use jni::signature::{JavaType, Primitive, RuntimeFieldSignature};
use jni::strings::JNIString;
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, JValue, JValueOwned, jni_sig, jni_str};

use super::wire::Writer;
use crate::guard::{Error, Result, guard};

/// The constant pool's tags for a method of a class and of an interface.
const METHOD_TAGS: [i32; 2] = [10, 11];

/// A field of `owner`, in an object that is known to have it, or static if the object is null.
struct Field<'a, 'local> {
    object: &'a JObject<'local>,
    owner: &'a JClass<'local>,
    name: JNIString,
    signature: RuntimeFieldSignature,
}

impl<'a, 'local> Field<'a, 'local> {
    fn new(
        env: &mut Env<'local>,
        object: &'a JObject<'local>,
        owner: &'a JClass<'local>,
        [name, descriptor]: [&JString; 2],
    ) -> Result<Self> {
        if !object.is_null() && !env.is_instance_of(object, owner)? {
            return Err(Error::Argument("the object does not have the field".to_owned()));
        }
        let signature = RuntimeFieldSignature::from_str(descriptor.try_to_string(env)?)?;
        Ok(Field { object, owner, name: JNIString::new(name.try_to_string(env)?), signature })
    }

    fn read(&self, env: &mut Env<'local>) -> Result<JValueOwned<'local>> {
        let signature = self.signature.field_signature();
        if self.object.is_null() {
            return Ok(env.get_static_field(self.owner, &self.name, signature)?);
        }
        let id = env.get_field_id(self.owner, &self.name, &signature)?;
        // SAFETY: the id is of a field of this type in `owner`, of which the object is an instance.
        Ok(unsafe { env.get_field_unchecked(self.object, id, signature.ty()) }?)
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeAccess_readBits<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    object: JObject<'local>,
    owner: JClass<'local>,
    name: JString<'local>,
    descriptor: JString<'local>,
) -> jlong {
    guard(env, |env| {
        Ok(match Field::new(env, &object, &owner, [&name, &descriptor])?.read(env)? {
            JValueOwned::Bool(value) => value.into(),
            JValueOwned::Byte(value) => value.into(),
            JValueOwned::Char(value) => value.into(),
            JValueOwned::Short(value) => value.into(),
            JValueOwned::Int(value) => value.into(),
            JValueOwned::Float(value) => value.to_bits().into(),
            JValueOwned::Double(value) => value.to_bits() as jlong,
            other => other.j()?,
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeAccess_readReference<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    object: JObject<'local>,
    owner: JClass<'local>,
    name: JString<'local>,
    descriptor: JString<'local>,
) -> JObject<'local> {
    guard(env, |env| Ok(Field::new(env, &object, &owner, [&name, &descriptor])?.read(env)?.l()?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeAccess_write<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    objects: JObjectArray<'local>,
    owner: JClass<'local>,
    name: JString<'local>,
    descriptor: JString<'local>,
    bits: JLongArray<'local>,
    references: JObjectArray<'local>,
) {
    guard(env, |env| {
        let name = JNIString::new(name.try_to_string(env)?);
        let signature = RuntimeFieldSignature::from_str(descriptor.try_to_string(env)?)?;
        let (signature, mut words, mut id) = (signature.field_signature(), vec![0; objects.len(env)?], None);
        bits.get_region(env, 0, &mut words)?;
        for (at, bits) in words.into_iter().enumerate() {
            let object = objects.get_element(env, at)?.auto();
            let is_number = matches!(signature.ty(), JavaType::Primitive(_));
            let reference = if is_number { JObject::null() } else { references.get_element(env, at)? }.auto();
            let value = value_of(signature.ty(), bits, &reference);
            if object.is_null() {
                env.set_static_field(&owner, &name, &signature, value)?;
            } else if env.is_instance_of(&object, &owner)? {
                let id = *id.insert(id.map_or_else(|| env.get_field_id(&owner, &name, &signature), Ok)?);
                // SAFETY: the id is of a field of the value's kind in `owner`, of which the object is an instance. The
                // one caller, `FieldAccess`, has checked each reference against the field's class.
                unsafe { env.set_field_unchecked(&object, id, value) }?;
            } else {
                return Err(Error::Argument("the object does not have the field".to_owned()));
            }
        }
        Ok(())
    })
}

fn value_of<'a>(ty: JavaType, bits: jlong, reference: &'a JObject) -> JValue<'a> {
    match ty {
        JavaType::Primitive(Primitive::Boolean) => JValue::Bool(bits as i32 != 0),
        JavaType::Primitive(Primitive::Byte) => JValue::Byte(bits as i8),
        JavaType::Primitive(Primitive::Char) => JValue::Char(bits as u16),
        JavaType::Primitive(Primitive::Short) => JValue::Short(bits as i16),
        JavaType::Primitive(Primitive::Int) => JValue::Int(bits as i32),
        JavaType::Primitive(Primitive::Long) => JValue::Long(bits),
        JavaType::Primitive(Primitive::Float) => JValue::Float(f32::from_bits(bits as u32)),
        JavaType::Primitive(Primitive::Double) => JValue::Double(f64::from_bits(bits as u64)),
        _ => JValue::Object(reference),
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeAccess_allocate<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    class: JClass<'local>,
    count: jint,
) -> JObjectArray<'local> {
    guard(env, |env| {
        let objects = env.new_object_array(count, &class, JObject::null())?;
        for at in 0..count as usize {
            let object = env.alloc_object(&class)?.auto();
            objects.set_element(env, at, &object)?;
        }
        Ok(objects)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeAccess_isInitialised<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    class: JClass<'local>,
) -> jboolean {
    guard(env, |env| {
        let (owner, getter) = (jni_str!("jdk/internal/misc/Unsafe"), jni_sig!("()Ljdk/internal/misc/Unsafe;"));
        let jvm = env.call_static_method(owner, jni_str!("getUnsafe"), getter, &[])?.l()?;
        let (question, arguments) = (jni_sig!("(Ljava/lang/Class;)Z"), [JValue::Object(&class)]);
        Ok(!env.call_method(&jvm, jni_str!("shouldBeInitialized"), question, &arguments)?.z()?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeAccess_newThrowable<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    class: JClass<'local>,
    message: JString<'local>,
) -> JObject<'local> {
    guard(env, |env| {
        let (base, thrown) = (jni_str!("java/lang/Throwable"), env.alloc_object(&class)?);
        if !env.is_instance_of(&thrown, base)? {
            return Err(Error::Argument("the class is not a Throwable".to_owned()));
        }
        let arguments = [JValue::Object(&message)];
        env.call_nonvirtual_method(&thrown, base, jni_str!("<init>"), jni_sig!("(Ljava/lang/String;)V"), &arguments)?;
        Ok(thrown)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeAccess_writeReplace<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    lambda: JObject<'local>,
) -> JObject<'local> {
    guard(env, |env| {
        Ok(env.call_method(&lambda, jni_str!("writeReplace"), jni_sig!("()Ljava/lang/Object;"), &[])?.l()?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeAccess_methodReferences<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    class: JClass<'local>,
) -> JByteArray<'local> {
    guard(env, |env| {
        let getter = jni_sig!("()Ljdk/internal/reflect/ConstantPool;");
        let pool = env.call_method(&class, jni_str!("getConstantPool"), getter, &[])?.l()?;
        let mut names = Vec::new();
        for index in 1..env.call_method(&pool, jni_str!("getSize"), jni_sig!("()I"), &[])?.i()? {
            names.extend(env.with_local_frame(8, |env| method_reference(env, &pool, index))?);
        }
        Ok(env.byte_array_from_slice(&Writer::default().list(&names, |out, name| out.text(name)).0)?)
    })
}

/// The class, name and descriptor at an index of a `ConstantPool`, or nothing if no method is there.
fn method_reference(env: &mut Env, pool: &JObject, index: i32) -> Result<Vec<String>> {
    let index = [JValue::Int(index)];
    let tag =
        env.call_method(pool, jni_str!("getTagAt"), jni_sig!("(I)Ljdk/internal/reflect/ConstantPool$Tag;"), &index)?;
    let code = env.get_field(tag.l()?, jni_str!("tagCode"), jni_sig!("I"))?.i()?;
    if !METHOD_TAGS.contains(&code) {
        return Ok(Vec::new());
    }
    let names = env.call_method(pool, jni_str!("getMemberRefInfoAt"), jni_sig!("(I)[Ljava/lang/String;"), &index)?;
    let names = env.cast_local::<JObjectArray<JString>>(names.l()?)?;
    (0..3).map(|at| Ok(names.get_element(env, at)?.try_to_string(env)?)).collect()
}
