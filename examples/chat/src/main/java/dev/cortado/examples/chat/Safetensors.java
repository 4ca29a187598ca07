package dev.cortado.examples.chat;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The tensors in a folder's safetensors files. Each file has the length of a JSON header, that header, and data. */
final class Safetensors {
    static final String SINGLE = "model.safetensors";
    static final String INDEX = "model.safetensors.index.json";

    /** The format's own limit. */
    private static final long MOST_HEADER_BYTES = 100_000_000;

    private final Path folder;
    private final Map<String, Tensor> tensors = new HashMap<>();

    private record Tensor(Path file, String type, List<Integer> shape, long start, long bytes) {}

    Safetensors(Path folder) {
        this.folder = folder;
        for (String name : Files.exists(folder.resolve(INDEX)) ? shards(folder.resolve(INDEX)) : List.of(SINGLE)) {
            Path file = folder.resolve(name);
            try (FileChannel channel = FileChannel.open(file)) {
                readHeader(file, channel);
            } catch (IOException e) {
                throw Json.unreadable(file, e);
            }
        }
    }

    /** Returns the names of the files that an index lists. */
    static List<String> shards(Path index) {
        return Json.read(index, json -> {
            List<String> names = Json.member(json, "weight_map").getAsJsonObject().asMap().values().stream()
                    .map(JsonElement::getAsString)
                    .distinct()
                    .toList();
            // A downloaded index must not lead out of its folder.
            if (!names.stream().allMatch(name -> name.matches("\\w[\\w.-]*"))) {
                throw new IllegalArgumentException("these are not all plain file names: " + names);
            }
            return names;
        });
    }

    private void readHeader(Path file, FileChannel channel) throws IOException {
        long size = channel.size();
        long length = size < Long.BYTES ? -1 : map(channel, 0, Long.BYTES).getLong();
        if (length < 0 || length > Math.min(MOST_HEADER_BYTES, size - Long.BYTES)) {
            throw new BadModel(file + " is damaged: it does not start with a header that fits its " + size + " bytes");
        }
        long data = Long.BYTES + length;
        String header = StandardCharsets.UTF_8.decode(map(channel, Long.BYTES, length)).toString();
        tensors.putAll(Json.parse(header, file, json -> {
            Map<String, Tensor> found = new HashMap<>();
            json.remove("__metadata__");
            json.asMap().forEach((name, it) -> found.put(name, tensor(file, name, it.getAsJsonObject(), data, size)));
            return found;
        }));
    }

    private static Tensor tensor(Path file, String name, JsonObject json, long data, long size) {
        JsonArray offsets = Json.member(json, "data_offsets").getAsJsonArray();
        long start = offsets.get(0).getAsLong();
        long end = offsets.get(1).getAsLong();
        if (start < 0 || end < start || end > size - data) {
            throw new IllegalArgumentException(name + " lies past the end of the file, which may be cut short");
        }
        List<JsonElement> shape = Json.member(json, "shape").getAsJsonArray().asList();
        String type = Json.member(json, "dtype").getAsString();
        return new Tensor(file, type, shape.stream().map(JsonElement::getAsInt).toList(), data + start, end - start);
    }

    /** Maps a tensor, which must have this shape. */
    Matrix map(String name, Integer... shape) {
        Tensor tensor = tensors.get(name);
        if (tensor == null) {
            throw new BadModel(folder + " has no tensor " + name);
        }
        String what = tensor.file + ": " + name;
        if (!tensor.shape.equals(List.of(shape))) {
            throw new BadModel(what + " is " + tensor.shape + ", where config.json implies " + List.of(shape));
        }
        if (!List.of("F32", "F16", "BF16").contains(tensor.type)) {
            throw new BadModel(what + " is of type " + tensor.type + ", and only F32, F16 and BF16 are supported");
        }
        int width = tensor.type.equals("F32") ? Float.BYTES : Short.BYTES;
        long bytes = Arrays.stream(shape).mapToLong(it -> it).reduce(width, (a, b) -> a * b);
        if (bytes != tensor.bytes || bytes > Integer.MAX_VALUE) {
            String problem = bytes == tensor.bytes ? "which is more than a buffer holds" : "where it needs " + bytes;
            throw new BadModel(what + " has " + tensor.bytes + " bytes, " + problem);
        }
        try (FileChannel channel = FileChannel.open(tensor.file)) {
            ByteBuffer mapped = map(channel, tensor.start, bytes);
            return switch (tensor.type) {
                case "F32" -> new Matrix.Fp32(mapped.asFloatBuffer());
                case "F16" -> new Matrix.Fp16(mapped.asShortBuffer());
                default -> new Matrix.Bf16(mapped.asShortBuffer());
            };
        } catch (IOException e) {
            throw Json.unreadable(tensor.file, e);
        }
    }

    private static ByteBuffer map(FileChannel channel, long start, long bytes) throws IOException {
        return channel.map(FileChannel.MapMode.READ_ONLY, start, bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
