// Zig has neither exceptions nor a collector. Their nearest kin are here: errors that pass deferred code, and an arena.
// Its threads need no libc. See tour.c for the argument.
const std = @import("std");

const Tree = struct {
    children: ?[2]*Tree,
    value: u32,

    fn build(arena: std.mem.Allocator, depth: u32, value: u32) !*Tree {
        const tree = try arena.create(Tree);
        tree.* = .{ .children = null, .value = value % 100 };
        if (depth > 0) tree.children = .{ try build(arena, depth - 1, value + 1), try build(arena, depth - 1, value / 2) };
        return tree;
    }

    fn total(tree: *const Tree) u32 {
        return if (tree.children) |children| children[0].total() + children[1].total() else tree.value;
    }
};

const Worker = struct {
    kinds: u32,
    value: u32,
    sum: u32 = 0,
    caught: u32 = 0,
    cleaned: u32 = 0,

    fn median(value: u32) u32 {
        var remainders: [40]u32 = undefined;
        for (&remainders, 1..) |*remainder, divisor| remainder.* = @intCast(value % divisor);
        std.mem.sort(u32, &remainders, {}, std.sort.asc(u32));
        return remainders[20];
    }

    fn step(own: *Worker, arena: std.mem.Allocator) anyerror!u32 {
        const value = own.value;
        return switch (value % own.kinds) {
            0 => value * 3,
            1 => (try Tree.build(arena, 5, value)).total(),
            2 => if (value % 5 == 0) error.Small else value + 2,
            3 => @intCast((try std.fmt.allocPrint(arena, "{d:.3} {x}", .{ @as(f64, @floatFromInt(value)) / 7, value })).len),
            4 => median(value),
            5 => try std.math.divExact(u32, value, value % 3),
            6 => error.Large,
            else => value + 7,
        };
    }

    fn descend(own: *Worker, arena: std.mem.Allocator, depth: u32) anyerror!u32 {
        defer own.cleaned += 1;
        errdefer own.sum += 1;
        return if (depth == 0) own.step(arena) else try own.descend(arena, depth - 1) + 1;
    }

    fn work(own: *Worker) void {
        var arena = std.heap.ArenaAllocator.init(std.heap.page_allocator);
        defer arena.deinit();
        for (0..600) |_| {
            own.value = (own.value * 75 + 74) % 65537;
            if (own.descend(arena.allocator(), own.value % 7)) |result| {
                own.sum += result;
            } else |failure| {
                own.caught += @intCast(@errorName(failure).len);
            }
            _ = arena.reset(.retain_capacity);
        }
    }
};

pub fn main() !void {
    const kinds = try std.fmt.parseInt(u32, std.mem.span(std.os.argv[1]), 10);
    var workers: [4]Worker = undefined;
    var threads: [4]std.Thread = undefined;
    for (&workers, &threads, 0..) |*worker, *thread, number| {
        worker.* = .{ .kinds = kinds, .value = @intCast(number + kinds) };
        thread.* = try std.Thread.spawn(.{}, Worker.work, .{worker});
    }
    var output = std.fs.File.stdout().writerStreaming(&.{});
    for (&workers, threads, 0..) |*own, thread, number| {
        thread.join();
        try output.interface.print("thread {} sum {} caught {} cleaned {}\n", .{ number, own.sum, own.caught, own.cleaned });
    }
    try output.interface.writeAll("done\n");
}
