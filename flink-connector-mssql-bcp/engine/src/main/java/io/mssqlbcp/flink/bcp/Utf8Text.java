package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.Unreadable;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** Reads Flink's UTF-8 strings without making garbage. ASCII is taken a word at a time. */
final class Utf8Text {
    private static final long NOT_ASCII = 0x8080808080808080L;
    private static final int SLICE = 1024;

    private final CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
    private final ByteBuffer bytes = ByteBuffer.allocate(SLICE);
    private final CharBuffer chars = CharBuffer.allocate(SLICE);

    /** Writes {@code 2 * length} bytes of UTF-16, which are right only if it returns true. */
    static boolean widenAscii(byte[] in, int from, int length, byte[] out, int to) {
        long seen = 0;
        if (length < Long.BYTES) {
            for (int i = 0; i < length; i++) {
                seen |= in[from + i];
                LittleEndian.putChar(out, to + 2 * i, (char) in[from + i]);
            }
        } else {
            int last = length - Long.BYTES;
            for (int i = 0; i < last; i += Long.BYTES) {
                if ((widenWord(in, from + i, out, to + 2 * i) & NOT_ASCII) != 0) {
                    return false;
                }
            }
            seen = widenWord(in, from + last, out, to + 2 * last);
        }
        return (seen & NOT_ASCII) == 0;
    }

    private static long widenWord(byte[] in, int from, byte[] out, int to) {
        long word = LittleEndian.getLong(in, from);
        LittleEndian.putLong(out, to, spread(word & 0xFFFFFFFFL));
        LittleEndian.putLong(out, to + Long.BYTES, spread(word >>> 32));
        return word;
    }

    private static long spread(long fourBytes) {
        long pairs = (fourBytes | fourBytes << 16) & 0x0000FFFF0000FFFFL;
        return (pairs | pairs << 8) & 0x00FF00FF00FF00FFL;
    }

    static boolean isAscii(byte[] in, int from, int length) {
        long seen = 0;
        int i = 0;
        for (; i <= length - Long.BYTES; i += Long.BYTES) {
            seen |= LittleEndian.getLong(in, from + i);
        }
        for (; i < length; i++) {
            seen |= in[from + i];
        }
        return (seen & NOT_ASCII) == 0;
    }

    /** Checks the text and, given {@code out}, writes it as UTF-16. Returns the bytes of that. */
    int decode(byte[] in, int from, int length, byte @Nullable [] out, int to) {
        int written = 0;
        for (int done = 0; done < length; done += bytes.position()) {
            int slice = Math.min(SLICE, length - done);
            bytes.clear().put(in, from + done, slice).flip();
            if (decoder.reset().decode(bytes, chars.clear(), done + slice == length).isError()) {
                throw new Unreadable("is not valid UTF-8");
            }
            int count = chars.position();
            if (out != null) {
                char[] decoded = chars.array();
                for (int i = 0; i < count; i++) {
                    LittleEndian.putChar(out, to + written + 2 * i, decoded[i]);
                }
            }
            written += 2 * count;
        }
        return written;
    }
}
