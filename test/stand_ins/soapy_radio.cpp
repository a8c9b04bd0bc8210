// A SoapySDR driver for a radio that hears one carrier, 20 dB under full scale, at 2.44 GHz. Under 1 GHz it stalls.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Errors.hpp>
#include <SoapySDR/Registry.hpp>
#include <algorithm>
#include <complex>
#include <random>

class Radio : public SoapySDR::Device {
    double rate = 0, frequency = 0;
    size_t position = 0, reads = 0;
    std::mt19937 generator;
    std::normal_distribution<float> noise{0, 0.001};

public:
    void setSampleRate(int, size_t, double value) override { rate = value; }
    double getSampleRate(int, size_t) const override { return rate; }
    void setFrequency(int, size_t, double value, const SoapySDR::Kwargs &) override { frequency = value; }
    double getFrequency(int, size_t) const override { return frequency; }
    SoapySDR::Stream *setupStream(int, const std::string &, const std::vector<size_t> &, const SoapySDR::Kwargs &) override {
        return reinterpret_cast<SoapySDR::Stream *>(this);
    }
    int deactivateStream(SoapySDR::Stream *, int, long long) override { return SOAPY_SDR_NOT_SUPPORTED; }
    int readStream(SoapySDR::Stream *, void *const *buffers, size_t count, int &, long long &, long) override {
        if (frequency < 1e9) return SOAPY_SDR_TIMEOUT;
        if (++reads == 5) return SOAPY_SDR_OVERFLOW;
        count = std::min<size_t>(count, 2040);
        for (size_t index = 0; index < count; index++, position++) {
            std::complex<float> carrier(std::polar(0.1, 2 * M_PI * (2.44e9 - frequency) / rate * position));
            static_cast<std::complex<float> *>(buffers[0])[index] = carrier + std::complex(noise(generator), noise(generator));
        }
        return count;
    }
};

static SoapySDR::Registry registry(
    "standin", [](const SoapySDR::Kwargs &) { return SoapySDR::KwargsList(1); },
    [](const SoapySDR::Kwargs &) -> SoapySDR::Device * { return new Radio; }, SOAPY_SDR_ABI_VERSION);
