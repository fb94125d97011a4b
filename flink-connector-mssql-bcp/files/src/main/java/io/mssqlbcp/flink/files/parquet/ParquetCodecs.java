package io.mssqlbcp.flink.files.parquet;

import io.airlift.compress.Decompressor;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.snappy.SnappyCompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.airlift.compress.zstd.ZstdDecompressor;
import io.mssqlbcp.flink.files.BadFileException;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** Codecs in plain Java: Parquet's own need Hadoop, or native code that cannot be relocated. */
public final class ParquetCodecs implements CompressionCodecFactory {
    @Override
    public BytesInputCompressor getCompressor(CompressionCodecName name) {
        return new Codec(name, name == CompressionCodecName.GZIP ? ParquetCodecs::gzip : snappy());
    }

    @Override
    public BytesInputDecompressor getDecompressor(CompressionCodecName name) {
        return new Codec(
                name,
                switch (name) {
                    case UNCOMPRESSED -> (page, size) -> page;
                    case GZIP -> ParquetCodecs::gunzip;
                    case SNAPPY -> unpacking(new SnappyDecompressor());
                    case ZSTD -> unpacking(new ZstdDecompressor());
                    case LZ4_RAW -> unpacking(new Lz4Decompressor());
                    default ->
                            throw new UncheckedIOException(
                                    new BadFileException(
                                            "it is compressed with "
                                                    + name
                                                    + ". Write it with Snappy, Zstandard, gzip or"
                                                    + " LZ4_RAW, or pass on_error => 'continue' to"
                                                    + " load the other files"));
                });
    }

    @Override
    public void release() {}

    /** Packs or unpacks a page. {@code size} is that of its unpacked bytes. */
    private interface Coding {
        BytesInput apply(BytesInput page, int size) throws IOException;
    }

    private static byte[] bytes(BytesInput page) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(Math.toIntExact(page.size()));
        page.writeAllTo(bytes);
        return bytes.toByteArray();
    }

    private static BytesInput gzip(BytesInput page, int size) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream(size / 2);
        try (OutputStream out = new GZIPOutputStream(packed)) {
            page.writeAllTo(out);
        }
        return BytesInput.from(packed.toByteArray());
    }

    private static BytesInput gunzip(BytesInput page, int size) throws IOException {
        try (InputStream in = new GZIPInputStream(page.toInputStream())) {
            return BytesInput.from(in.readNBytes(size));
        }
    }

    private static Coding snappy() {
        SnappyCompressor snappy = new SnappyCompressor();
        return (page, size) -> {
            byte[] packed = new byte[snappy.maxCompressedLength(size)];
            return BytesInput.from(
                    packed, 0, snappy.compress(bytes(page), 0, size, packed, 0, packed.length));
        };
    }

    private static Coding unpacking(Decompressor decompressor) {
        return (page, size) -> {
            byte[] packed = bytes(page);
            byte[] plain = new byte[size];
            if (size > 0
                    && decompressor.decompress(packed, 0, packed.length, plain, 0, size) != size) {
                throw new EOFException();
            }
            return BytesInput.from(plain);
        };
    }

    private record Codec(CompressionCodecName name, Coding coding)
            implements BytesInputCompressor, BytesInputDecompressor {
        @Override
        public BytesInput compress(BytesInput page) throws IOException {
            return coding.apply(page, Math.toIntExact(page.size()));
        }

        @Override
        public BytesInput decompress(BytesInput page, int size) throws IOException {
            return coding.apply(page, size);
        }

        @Override
        public void decompress(ByteBuffer page, int packedSize, ByteBuffer out, int size)
                throws IOException {
            out.put(bytes(decompress(BytesInput.from(page.slice().limit(packedSize)), size)));
        }

        @Override
        public CompressionCodecName getCodecName() {
            return name;
        }

        @Override
        public void release() {}
    }
}
