// Throws through three frames, each with something to destroy.
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Noisy {
    std::string name;
    ~Noisy() { std::printf("left %s\n", name.c_str()); }
};
struct Shape {
    virtual ~Shape() = default;
    virtual double area() const = 0;
};
struct Square : Shape {
    double side;
    explicit Square(double side) : side(side) {}
    double area() const override { return side * side; }
};
static thread_local Noisy lasting{"the thread"};

[[gnu::noinline]] int third(int n) {
    Noisy noisy{"the third frame, whose name is too long to be kept in place"};
    if (n == 1) throw std::out_of_range("one");
    if (n == 2) throw n;
    if (n == 3) throw Square(n);
    return n;
}
[[gnu::noinline]] int second(int n) {
    Noisy noisy{"second"};
    try {
        return third(n) + 1;
    } catch (int code) {
        std::printf("again %d\n", code);
        throw;
    }
}
[[gnu::noinline]] int first(int n) {
    auto noisy = std::make_unique<Noisy>("first");
    return second(n) * 2;
}

// The call through the second base goes by a thunk that passes its variable arguments on.
struct Sink { virtual double put(int, ...) = 0; };
struct Log : Square, Sink {
    Log() : Square(3) {}
    double put(int count, ...) override {
        __builtin_va_list list;
        __builtin_va_start(list, count);
        double sum = side;
        while (count--) {
            sum = sum * 2 + __builtin_va_arg(list, int);
            sum += __builtin_va_arg(list, double);
        }
        return sum;
    }
};

int main(int count, char **) {
    std::map<std::string, std::vector<double>> seen;
    std::function<int(int)> call = first;
    double kept = count * 0.5;
    for (int n = 0; n < 5; n++) {
        try {
            seen["returned"].push_back(call(n) + kept);
        } catch (const std::logic_error &error) {
            seen[error.what()].push_back(n + kept);
        } catch (const Shape &shape) {
            seen["shape"].push_back(shape.area() + dynamic_cast<const Square &>(shape).side);
        } catch (...) {
            seen["other"].push_back(n);
        }
    }
    for (const auto &[name, values] : seen) std::printf("%s %zu %g\n", name.c_str(), values.size(), values.back());
    std::puts(lasting.name.c_str());
    Log log;
    Sink *volatile sink = &log;
    std::printf("%g\n", sink->put(6, 1, .1, 2, .2, 3, .3, 4, .4, 5, .5, 6, .6));
}
